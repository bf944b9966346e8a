#include "core/types/http_url.h"

#include <absl/strings/ascii.h>
#include <re2/re2.h>

#include "base/error.h"

namespace regatta {

HttpUrl::HttpUrl(std::string_view text) {
  if (text.find_first_of("@?#") != std::string_view::npos)
    throw Invalid("a url takes no user name, password or query; give the agent a key with --endpoint-key");

  static const RE2 kUrlParts(
      R"((?i:http(s?))://([a-zA-Z0-9._-]+|\[[0-9a-fA-F:.]+\])(?::([0-9]{1,5}))?((?:/[\w.~%:+=-]*)*))");
  std::string secure;
  std::string digits;
  const bool matches = RE2::FullMatch(text, kUrlParts, &secure, &host, &digits, &path);
  tls = !secure.empty();
  const int usual_port = tls ? 443 : 80;
  port = digits.empty() ? usual_port : std::stoi(digits);
  if (!matches || port < 1 || port > 65535)
    throw Invalid("bad url '{}'; write it like http://127.0.0.1:8000/v1", text);
  absl::AsciiStrToLower(&host);
}

bool HttpUrl::loopback() const {
  static const RE2 kLoopback(R"(localhost|\[::1\]|127(\.(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])){3})");
  return RE2::FullMatch(host, kLoopback);
}

std::string ParseWebUrl(std::string_view text) {
  const HttpUrl url(text);
  if (!url.path.empty() && url.path != "/")
    throw Invalid(
        "--web-url takes no path, since the pages need a host name of their own; write it like "
        "https://regatta.example.com");
  return fmt::format("{}://{}", url.tls ? "https" : "http",
                     url.port == (url.tls ? 443 : 80) ? url.host : url.address());
}

}  // namespace regatta
