#include "server/backend/identity.h"

#include "base/origin.h"
#include "rpc/endpoint.h"
#include "server/store/access/authority.h"
#include "system/files.h"

namespace regatta {
namespace {

std::string ReadPem(const std::filesystem::path& file) {
  const std::optional<std::string> text = ReadFile(file);
  if (!text) throw Invalid("{}", SystemError("read " + file.string()).what());
  return *text + "\n";
}

}  // namespace

Identity::Identity(const TlsFiles& files, store::Database& database) {
  if (files.certificate.empty()) {
    KeyPair own = MakeAuthority();
    std::tie(own.certificate, own.key) = store::AgreeOnAuthority(database, own.certificate, own.key);
    pair = MakeServerCertificate(own);
    authority = own.certificate;
  } else {
    pair = {.certificate = ReadPem(files.certificate), .key = ReadPem(files.key)};
    At(files.certificate.string(), [&] { return Fingerprint(pair.certificate); });
    if (!At(files.key.string(), [&] { return KeyFits(pair); }))
      throw Invalid("{} is not the key of {}", files.key.string(), files.certificate.string());
    if (!files.authority.empty()) authority = ReadPem(files.authority);
  }
  fingerprint = authority.empty() ? Endpoint::kSystem
                                  : At(files.authority.string(), [&] { return Fingerprint(authority); });
  if (!authority.empty() && Fingerprint(SplitCertificates(pair.certificate).back()) != fingerprint)
    pair.certificate += authority;
}

}  // namespace regatta
