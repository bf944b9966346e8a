#include "server/http/origins.h"

#include <absl/strings/match.h>
#include <re2/re2.h>

#include "base/error.h"
#include "core/types/http_url.h"

namespace regatta {

bool IsOwnHost(const HttpRequest& request, const std::string& web_url) {
  try {
    const HttpUrl asked("http://" + request.Header("host"));
    return asked.loopback() || asked.host == HttpUrl(web_url).host;
  } catch (const Error&) {
    return false;
  }
}

bool IsFromOwnPage(const HttpRequest& request, const std::string& web_url) {
  const std::string origin = request.Header("origin");
  return origin.empty() || absl::EqualsIgnoreCase(origin, web_url) ||
         origin == "http://" + request.Header("host") || origin == "https://" + request.Header("host");
}

std::string OwnPathOrRoot(const std::string& next) {
  // Browsers take `//host` and `/\host` for another site.
  static const RE2 kOwnPath("/[a-z?][!-~]*");
  return RE2::FullMatch(next, kOwnPath) ? next : "/";
}

}  // namespace regatta
