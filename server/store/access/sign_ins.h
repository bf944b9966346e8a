#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "regatta/v1/access.pb.h"
#include "server/store/database/database.h"

// Browsers' sign-ins, and the codes that lead to one. The database has only the hashes of their secrets.
namespace regatta::store {

inline constexpr std::chrono::minutes kSignInCodeLifetime{5};
inline constexpr std::chrono::days kSignInLifetime{30};

// Each returns the new secret. A credential keeps only its newest hundred.
std::string CreateSignIn(Database& database, std::int64_t credential);
std::string CreateSignInCode(Database& database, std::int64_t credential);

// These two give the credential, in any state. It is absent if the secret is unknown or has expired.
std::optional<v1::Credential> FindSignIn(Database& database, std::string_view secret);
std::optional<v1::Credential> SpendSignInCode(Database& database, std::string_view code);

void EndSignIn(Database& database, std::string_view secret);

}  // namespace regatta::store
