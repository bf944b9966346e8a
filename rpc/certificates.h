#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace regatta {

// What a server's certificate names when Regatta's own CA made it. That CA vouches for nothing but its
// servers, so they may be reached under any address.
inline constexpr const char* kOwnServerName = "regatta.internal";

// In PEM.
struct KeyPair {
  std::string certificate;
  std::string key;
};

KeyPair MakeAuthority();
KeyPair MakeServerCertificate(const KeyPair& authority);

// Each certificate of the text, in PEM.
std::vector<std::string> SplitCertificates(std::string_view pem);

// These read the first certificate, and throw if there is none. A fingerprint is its SHA-256, in hexadecimal.
std::string Fingerprint(std::string_view pem);
bool IsOwnAuthority(std::string_view pem);
bool KeyFits(const KeyPair& pair);

}  // namespace regatta
