#include "rpc/endpoint_rules.h"

#include <absl/strings/match.h>

#include <algorithm>

#include "base/error.h"
#include "core/plan/serving.h"
#include "system/api_key.h"
#include "system/home.h"

namespace regatta {
namespace {

// Reads HOST:PORT, or a url. The error does not quote it, since a key may have been typed in its place.
HttpUrl ParseListedAddress(const std::string& text, std::string_view usage) {
  try {
    if (absl::StrContains(text, "://")) return HttpUrl(text);
    HttpUrl url("https://" + text);
    if (text.ends_with(":" + std::to_string(url.port))) return url;
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next line says more.
  }
  throw Invalid("{}", usage);
}

}  // namespace

EndpointRules EndpointRules::Parse(const std::vector<std::string>& endpoints,
                                   const std::vector<std::string>& keys) {
  EndpointRules rules;
  for (const std::string& text : endpoints)
    rules.addresses.push_back(
        ParseListedAddress(text, "--endpoint takes HOST:PORT, as in gpu-box:8000").address());

  for (const std::string& text : keys) {
    constexpr const char* kUsage =
        "--endpoint-key takes HOST:PORT=FILE, where the file exists and holds the key";
    const std::size_t equals = text.find('=');
    const HttpUrl url = ParseListedAddress(text.substr(0, equals), kUsage);
    std::error_code ignored;
    if (equals == std::string::npos || !std::filesystem::exists(ExpandHome(text.substr(equals + 1)), ignored))
      throw Invalid("{}", kUsage);
    if (!rules.Allows(url)) throw Invalid("there is a key for {0}, so add --endpoint {0}", url.address());
    if (rules.KeyFor(url) != nullptr) throw Invalid("there are two keys for {}", url.address());
    rules.keys.push_back({.address = url.address(),
                          .allows_plain_http = !url.tls || url.loopback(),
                          .file = std::filesystem::absolute(ExpandHome(text.substr(equals + 1)))});
    ReadApiKey(rules.keys.back().file);
  }
  return rules;
}

bool EndpointRules::Allows(const HttpUrl& url) const {
  return addresses.empty() ? url.loopback() : std::ranges::count(addresses, url.address()) > 0;
}

const EndpointRules::Key* EndpointRules::KeyFor(const HttpUrl& url) const {
  const auto key = std::ranges::find(keys, url.address(), &Key::address);
  return key == keys.end() ? nullptr : &*key;
}

std::string WhyRequestsAreForbidden(const EndpointRules& rules, const v1::Task& task) {
  if (task.has_contest()) {
    const std::string why = WhyRequestsAreForbidden(rules, task.contest().a());
    return why.empty() ? WhyRequestsAreForbidden(rules, task.contest().b()) : why;
  }
  if (task.workload() != kServing) return "";
  try {
    CheckServing(task);
  } catch (const Error& error) {
    return error.what();
  }
  if (!MeasuresRunningServer(task)) return "";

  const HttpUrl url(task.params().at(kUrl));
  if (!rules.Allows(url))
    return fmt::format("the agent may not send requests to {0}; its owner can add --endpoint {0}",
                       url.address());
  if (const EndpointRules::Key* key = rules.KeyFor(url);
      key != nullptr && !url.tls && !key->allows_plain_http)
    return fmt::format("the agent sends its key for {} only over https", url.address());
  return "";
}

}  // namespace regatta
