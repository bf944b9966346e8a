#pragma once

#include <string>
#include <string_view>

#include "core/access/access.h"
#include "server/store/database/database.h"

namespace regatta {

struct Backend;

// Whoever makes a call. Its functions block on the database.
class Caller {
 public:
  // `authorization` is the header: "Bearer ", and a token or only its secret. Throws unless the credential
  // has the permission and is within its rate limit.
  Caller(const Backend& backend, std::string_view authorization, std::string peer, Permission permission);
  // The same for a credential that was found another way.
  Caller(const Backend& backend, v1::Credential credential, std::string peer, Permission permission);

  const v1::Credential& credential() const { return credential_; }

  // Throws unless the caller has this permission too. A refusal goes into the audit trail.
  void Require(Permission permission) const;

  // Adds to the audit trail.
  void Record(std::string_view action, std::string_view detail) const;

 private:
  store::Database& database_;
  std::string peer_;
  v1::Credential credential_;
};

}  // namespace regatta
