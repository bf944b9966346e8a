#include "server/backend/caller.h"

#include "base/error.h"
#include "server/backend/backend.h"
#include "server/store/access/audit.h"
#include "server/store/access/credentials.h"

namespace regatta {

namespace {

v1::Credential CredentialOf(store::Database& database, std::string_view authorization) {
  if (authorization.empty())
    throw UnknownCaller("this server needs a token; use `regatta login`, or set REGATTA_TOKEN");
  const auto found =
      store::FindCredential(database, authorization.substr(authorization.find_last_of(" /") + 1));
  if (!found) throw UnknownCaller("this server does not know that token");
  return *found;
}

}  // namespace

Caller::Caller(const Backend& backend, std::string_view authorization, std::string peer,
               Permission permission)
    : Caller(backend, CredentialOf(backend.database, authorization), std::move(peer), permission) {}

Caller::Caller(const Backend& backend, v1::Credential credential, std::string peer, Permission permission)
    : database_(backend.database), peer_(std::move(peer)), credential_(std::move(credential)) {
  backend.rate_limiter.Admit(credential_.id());
  Require(permission);
}

void Caller::Require(Permission permission) const {
  try {
    regatta::Require(credential_, permission);
  } catch (const Error& error) {
    if (error.kind() == Error::Kind::kForbidden) Record("denied", error.what());
    throw;
  }
}

void Caller::Record(std::string_view action, std::string_view detail) const {
  v1::AuditEntry entry;
  entry.set_actor(credential_.name());
  entry.set_credential_id(credential_.id());
  entry.set_peer(peer_);
  entry.set_action(action);
  entry.set_detail(detail);
  store::AddAuditEntry(database_, entry);
}

}  // namespace regatta
