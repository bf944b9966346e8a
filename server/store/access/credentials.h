#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "core/types/ids.h"
#include "regatta/v1/access.pb.h"
#include "server/store/database/database.h"

namespace regatta::store {

// The secret exists only here. The database gets its hash.
struct Issued {
  v1::Credential credential;
  std::string secret;
};

// Without a lifetime it never expires.
Issued CreateToken(Transaction& tx, const v1::Credential& token,
                   std::optional<std::chrono::milliseconds> lifetime);
Issued CreateToken(Database& database, const v1::Credential& token,
                   std::optional<std::chrono::milliseconds> lifetime);

// Takes one of the token's uses. An agent's new credential replaces any that it had.
Issued RedeemToken(Database& database, std::int64_t token, const std::optional<AgentId>& agent,
                   const std::string& name);

// In any state. Absent if the secret is none of this server's.
std::optional<v1::Credential> FindCredential(Database& database, std::string_view secret);

std::vector<v1::Credential> ListCredentials(Database& database, bool only_valid);

// These two throw kNotFound.
v1::Credential GetCredential(Transaction& tx, std::int64_t id);
v1::Credential RevokeCredential(Database& database, std::int64_t id);

}  // namespace regatta::store
