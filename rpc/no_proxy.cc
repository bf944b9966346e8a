#include "rpc/no_proxy.h"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <bitset>
#include <vector>

namespace regatta {
namespace {

// An IP address as a string of 32 or 128 binary digits. Empty for any other text.
std::string AddressBits(std::string_view text) {
  const std::string bare(absl::StripSuffix(absl::StripPrefix(text, "["), "]"));
  const bool v6 = absl::StrContains(bare, ':');
  std::array<unsigned char, sizeof(in6_addr)> bytes{};
  if (inet_pton(v6 ? AF_INET6 : AF_INET, bare.c_str(), bytes.data()) != 1) return "";
  std::string bits;
  for (const unsigned char byte : bytes) bits += std::bitset<8>(byte).to_string();
  return bits.substr(0, v6 ? 128 : 32);
}

bool InRange(const std::string& bits, std::string_view range) {
  const std::pair<std::string_view, std::string_view> parts = absl::StrSplit(range, absl::MaxSplits('/', 1));
  const std::string network = AddressBits(parts.first);
  std::size_t length = network.size();
  if (!parts.second.empty() && !absl::SimpleAtoi(parts.second, &length)) return false;
  return network.size() == bits.size() && bits.starts_with(network.substr(0, length));
}

bool InDomain(std::string_view host, std::string_view domain) {
  domain = absl::StripPrefix(absl::StripPrefix(domain, "*"), ".");
  return absl::EndsWithIgnoreCase("." + std::string(host), "." + std::string(domain));
}

}  // namespace

bool InNoProxyList(const Address& address, std::string_view list) {
  const std::string bits = AddressBits(address.host);
  const std::vector<std::string_view> entries =
      absl::StrSplit(list, absl::ByAnyChar(", \n"), absl::SkipEmpty());
  return std::ranges::any_of(entries, [&](std::string_view entry) {
    if (entry == "*") return true;
    // The last group of a bare IPv6 address is no port.
    if (AddressBits(entry).empty()) absl::ConsumeSuffix(&entry, ":" + std::to_string(address.port));
    return bits.empty() ? InDomain(address.host, entry) : InRange(bits, entry);
  });
}

}  // namespace regatta
