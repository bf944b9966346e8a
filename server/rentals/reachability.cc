#include "server/rentals/reachability.h"

#include <absl/strings/match.h>
#include <absl/strings/strip.h>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <re2/re2.h>

#include "base/error.h"
#include "core/rentals/provider.h"
#include "rpc/address.h"

namespace regatta {
namespace {

bool IsPrivateAddress(const boost::asio::ip::address& address) {
  static const RE2 kPrivate(
      R"((?:10|127|169\.254|192\.168|172\.(?:1[6-9]|2\d|3[01])|100\.(?:6[4-9]|[7-9]\d|1[01]\d|12[0-7]))\..*|)"
      R"(f[cd][0-9a-f]{2}:.*|fe[89ab][0-9a-f]:.*|::1)");
  return RE2::FullMatch(address.to_string(), kPrivate);
}

// Empty if a machine on that network may reach the address.
std::string WhyUnreachable(const Address& address, const std::string& network) {
  if (network == "loopback") return "";
  if (address.loopback()) return "is on loopback";
  // A private network's own names need not resolve here, and Debian resolves a host's own name to loopback.
  if (network == "private") return "";
  const std::string host(absl::StripSuffix(absl::StripPrefix(address.host, "["), "]"));
  if (host.find_first_of(".:") == std::string::npos || host.ends_with(".local") ||
      host.ends_with(".internal"))
    return "is a name that only its own network knows";
  boost::asio::io_context io;
  boost::system::error_code error;
  for (const auto& found : boost::asio::ip::tcp::resolver(io).resolve(
           host, "0", boost::asio::ip::tcp::resolver::numeric_service, error)) {
    if (!IsPrivateAddress(found.endpoint().address())) return "";
  }
  return error ? "does not resolve" : "is on a private network";
}

}  // namespace

void CheckReachable(const Endpoint& advertised, const v1::Provider& provider) {
  std::string why;
  for (const Address& address : ParseAddresses(advertised.address)) {
    why = WhyUnreachable(address, NetworkOf(provider));
    if (why.empty()) return;
  }
  throw Invalid(
      "a machine of {} could not reach this server, since {} {}. Start the server with --listen and "
      "--advertise "
      "for an address that it can reach or, if it does reach this one, give the provider network={}",
      provider.name(), advertised.address, why, why == "is on loopback" ? "loopback" : "private");
}

}  // namespace regatta
