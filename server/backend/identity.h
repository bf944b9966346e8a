#pragma once

#include <filesystem>
#include <string>

#include "rpc/certificates.h"
#include "server/store/database/database.h"

namespace regatta {

// An operator's own, in PEM. All are empty if the servers' own CA is to be used.
struct TlsFiles {
  std::filesystem::path certificate;  // With any intermediates after it.
  std::filesystem::path key;
  std::filesystem::path authority;  // Empty for a CA that clients' systems already trust.
};

// What a server shows in a handshake.
struct Identity {
  // Makes the CA if it is needed, and the database has none yet.
  Identity(const TlsFiles& files, store::Database& database);

  KeyPair pair;  // The certificate is the whole chain, so that a client can find its fingerprint in it.
  std::string authority;
  std::string fingerprint;  // As in Endpoint.
};

}  // namespace regatta
