#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace regatta {

// The servers of one database, how to recognise them, and a secret that they accept. As a token that is
// `regatta://HOST:PORT[,HOST:PORT…]/FINGERPRINT/SECRET`. No error quotes the secret.
struct Endpoint {
  // In place of a fingerprint: for loopback without TLS, and for a certificate from one of the system's CAs.
  static constexpr const char* kPlain = "plain";
  static constexpr const char* kSystem = "system";

  static Endpoint Parse(std::string_view token);
  // Absent if there is no such file.
  static std::optional<Endpoint> Load(const std::filesystem::path& file);
  // From REGATTA_TOKEN, or the file that REGATTA_TOKEN_FILE names. Absent if neither is set.
  static std::optional<Endpoint> FromEnvironment();

  std::string Token() const;
  // Only its owner can read the file.
  void Save(const std::filesystem::path& file) const;

  // For the same server under another address, as through a tunnel. An empty one changes nothing.
  void Redirect(const std::string& other);

  std::size_t CountServers() const;
  // The address of the server to try now.
  std::string Current() const;

  std::string address;               // One for each server, with commas between them.
  std::string fingerprint = kPlain;  // The SHA-256 of the CA's certificate.
  std::string secret;
  std::string authority;  // That certificate, once it has been seen.
  std::string proxy;      // Not saved. Empty means that of the environment.
  std::size_t turn = 0;   // Not saved. Adding one moves on to the next server.
};

// That of whoever ran `regatta up` in this home.
std::filesystem::path OwnersTokenFile();

}  // namespace regatta
