#include "server/store/access/sign_ins.h"

#include "base/digest.h"
#include "core/access/access.h"
#include "server/store/access/credentials.h"
#include "server/store/database/transaction.h"

namespace regatta::store {
namespace {

constexpr std::string_view kForgetSignIns = R"(
  DELETE FROM sign_ins WHERE secret_hash = ANY (
    ARRAY(SELECT secret_hash FROM sign_ins WHERE expires_at <= now()) ||
    ARRAY(SELECT secret_hash FROM sign_ins WHERE credential_id = $1 AND is_code = $2::integer::boolean
          ORDER BY expires_at DESC OFFSET 99)))";

constexpr std::string_view kAddSignIn =
    "INSERT INTO sign_ins VALUES ($1, $2, $3::integer::boolean, now() + $4::interval)";

constexpr std::string_view kFindSignIn =
    "SELECT credential_id FROM sign_ins WHERE secret_hash = $1 AND (NOT is_code AND expires_at > now()) IS "
    "TRUE";

constexpr std::string_view kSpendCode =
    "DELETE FROM sign_ins WHERE secret_hash = $1 AND (is_code AND expires_at > now()) IS TRUE RETURNING "
    "credential_id";

std::string AddSignIn(Database& database, std::int64_t credential, bool is_code,
                      std::chrono::milliseconds lifetime) {
  std::string secret = RandomSecret();
  database.Transact([&](Transaction& tx) {
    tx.Exec(kForgetSignIns, credential, is_code ? 1 : 0);
    tx.Exec(kAddSignIn, Sha256(secret), credential, is_code ? 1 : 0, lifetime);
  });
  return secret;
}

std::optional<v1::Credential> CredentialBehind(Database& database, std::string_view statement,
                                               std::string_view secret) {
  return Transact(database, [&](Transaction& tx) {
    const std::vector<std::int64_t> ids = ReadIds(tx.Exec(statement, Sha256(secret)));
    return ids.empty() ? std::nullopt : std::optional(GetCredential(tx, ids[0]));
  });
}

}  // namespace

std::string CreateSignIn(Database& database, std::int64_t credential) {
  return AddSignIn(database, credential, /*is_code=*/false, kSignInLifetime);
}

std::string CreateSignInCode(Database& database, std::int64_t credential) {
  return AddSignIn(database, credential, /*is_code=*/true, kSignInCodeLifetime);
}

std::optional<v1::Credential> FindSignIn(Database& database, std::string_view secret) {
  return CredentialBehind(database, kFindSignIn, secret);
}

std::optional<v1::Credential> SpendSignInCode(Database& database, std::string_view code) {
  return CredentialBehind(database, kSpendCode, code);
}

void EndSignIn(Database& database, std::string_view secret) {
  database.Transact(
      [&](Transaction& tx) { tx.Exec("DELETE FROM sign_ins WHERE secret_hash = $1", Sha256(secret)); });
}

}  // namespace regatta::store
