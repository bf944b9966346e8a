#include "rpc/address.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <arpa/inet.h>
#include <re2/re2.h>

#include "base/error.h"

namespace regatta {

Address::Address(std::string_view text) : tls(absl::ConsumePrefix(&text, "tls://")) {
  static const RE2 kForm(R"(([\w.-]+|\[[0-9a-fA-F:.]+\]):(\d{1,5}))");
  if (text.starts_with("regatta://")) throw Invalid("that is a token, and no address");
  if (!RE2::FullMatch(text, kForm, &host, &port) || port > UINT16_MAX)
    throw Invalid("bad address '{}'; write it like 127.0.0.1:{}", text, kDefaultPort);
  tls |= !loopback();
}

bool Address::loopback() const {
  in_addr ip{};
  return host == "localhost" || host == "[::1]" ||
         (inet_pton(AF_INET, host.c_str(), &ip) == 1 && ntohl(ip.s_addr) >> 24 == 127);
}

std::vector<Address> ParseAddresses(std::string_view text) {
  std::vector<Address> addresses;
  for (const std::string_view each : absl::StrSplit(text, ','))
    addresses.emplace_back(absl::StripAsciiWhitespace(each));
  return addresses;
}

std::string JoinAddresses(const std::vector<Address>& addresses) {
  return absl::StrJoin(addresses, ",", [](std::string* text, const Address& each) { *text += each.text(); });
}

}  // namespace regatta
