#include "rpc/endpoint.h"

#include <absl/strings/ascii.h>
#include <openssl/crypto.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/origin.h"
#include "rpc/address.h"
#include "system/files.h"
#include "system/home.h"

namespace regatta {
namespace {

// gRPC's threads may outlast main, and must not find OpenSSL cleaned up. This runs before its first use.
[[gnu::constructor]] void KeepOpenSsl() { OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr); }

}  // namespace

Endpoint Endpoint::Parse(std::string_view token) {
  static const RE2 kForm(R"(regatta://([^/]+)/(plain|system|[0-9a-f]{64})/([0-9a-f]{64})(?:$|[^0-9a-f]))",
                         RE2::Latin1);
  const std::size_t certificate = std::min(token.find("-----BEGIN"), token.size());
  // Mail programs wrap a token across lines, and Windows may save it as UTF-16.
  std::string text(token.substr(0, certificate));
  std::erase_if(text, [](char c) { return c == '\0' || absl::ascii_isspace(c); });
  Endpoint endpoint{.authority = std::string(token.substr(certificate))};
  if (!RE2::PartialMatch(absl::AsciiStrToLower(text), kForm, &endpoint.address, &endpoint.fingerprint,
                         &endpoint.secret))
    throw Invalid("that is not a whole token; one looks like regatta://HOST:PORT/FINGERPRINT/SECRET");
  endpoint.address = JoinAddresses(ParseAddresses(endpoint.address));
  return endpoint;
}

std::optional<Endpoint> Endpoint::Load(const std::filesystem::path& file) {
  constexpr std::size_t kLargestFile = 64 << 10;
  const std::optional<std::string> text = ReadFile(file, kLargestFile);
  if (!text && errno == ENOENT) return std::nullopt;
  if (!text) throw Invalid("{}", SystemError("read " + file.string()).what());
  return At(file.string(), [&] { return Parse(*text); });
}

std::optional<Endpoint> Endpoint::FromEnvironment() {
  if (const std::string token = EnvironmentVariable("REGATTA_TOKEN"); !token.empty())
    return At("REGATTA_TOKEN", [&] { return Parse(token); });
  const std::string file = EnvironmentVariable("REGATTA_TOKEN_FILE");
  if (file.empty()) return std::nullopt;
  if (std::optional<Endpoint> endpoint = Load(file)) return endpoint;
  throw Invalid("REGATTA_TOKEN_FILE names no file");
}

std::string Endpoint::Token() const {
  return fmt::format("regatta://{}/{}/{}", address, fingerprint, secret);
}

void Endpoint::Save(const std::filesystem::path& file) const {
  ReplaceFile(std::filesystem::absolute(file), Token() + "\n" + authority);
}

void Endpoint::Redirect(const std::string& other) {
  if (other.empty() || other == address) return;
  const std::vector<Address> known =
      fingerprint == kSystem ? ParseAddresses(address) : std::vector<Address>();
  const std::vector<Address> others = ParseAddresses(other);
  for (const Address& each : others) {
    // A public CA vouches for any host that asks, so the token must not be redirected to another one.
    if (fingerprint == kSystem && std::ranges::count(known, each.text(), &Address::text) == 0)
      throw Invalid("the token is for {}, and not for {}", address, each.text());
  }
  address = JoinAddresses(others);
}

std::size_t Endpoint::CountServers() const { return std::ranges::count(address, ',') + 1; }

std::string Endpoint::Current() const { return ParseAddresses(address)[turn % CountServers()].text(); }

std::filesystem::path OwnersTokenFile() { return Home() / "owner.token"; }

}  // namespace regatta
