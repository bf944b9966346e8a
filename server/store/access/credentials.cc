#include "server/store/access/credentials.h"

#include "base/digest.h"
#include "base/error.h"
#include "core/access/access.h"
#include "server/store/database/transaction.h"

namespace regatta::store {
namespace {

std::string Select(std::string_view condition) {
  return fmt::format(R"(
    SELECT to_jsonb(found) - 'secret_hash' FROM (
      SELECT *, CASE WHEN revoked_at IS NOT NULL THEN 'revoked' WHEN uses_left = 0 THEN 'spent'
                     WHEN expires_at <= now() THEN 'expired' ELSE 'valid' END AS state
      FROM credentials) found
    WHERE {} ORDER BY id)",
                     condition);
}

constexpr std::string_view kCreateToken = R"(
  INSERT INTO credentials (name, role, may_run_code, secret_hash, uses_left, expires_at, may_rent)
  VALUES ($1, $2, $3::integer::boolean, $4, $5, now() + nullif($6::interval, '0'), $7::integer::boolean) RETURNING id)";

constexpr std::string_view kNameByRole =
    "UPDATE credentials SET name = role || '-' || id WHERE id = $1 AND name = ''";

constexpr std::string_view kRedeem = R"(
  WITH token AS (
    UPDATE credentials SET uses_left = uses_left - 1 WHERE id = $1 AND uses_left > 0 AND revoked_at IS NULL RETURNING *)
  INSERT INTO credentials (name, role, may_run_code, may_rent, secret_hash, token_id, agent_id)
  SELECT coalesce(nullif($4, ''), name), role, may_run_code, may_rent, $2, id, nullif($3, '')::uuid FROM token RETURNING id)";

constexpr std::string_view kMayClaimAgent = R"(
  SELECT coalesce((SELECT agent_id = $2 FROM rentals WHERE token_id = $1), NOT EXISTS (SELECT FROM rentals WHERE agent_id = $2)))";

constexpr std::string_view kRevokeAgents =
    "UPDATE credentials SET revoked_at = now() WHERE agent_id = $1 AND revoked_at IS NULL";

}  // namespace

v1::Credential GetCredential(Transaction& tx, std::int64_t id) {
  const auto found = tx.Query<v1::Credential>(Select("id = $1"), id);
  if (found.empty()) throw NotFound("there is no token {}; `regatta token list` lists them", id);
  return found[0];
}

Issued CreateToken(Transaction& tx, const v1::Credential& token,
                   std::optional<std::chrono::milliseconds> lifetime) {
  const std::string secret = RandomSecret();
  const auto id = tx.Exec(kCreateToken, token.name(), token.role(), token.may_run_code() ? 1 : 0,
                          Sha256(secret), std::max(token.uses_left(), 1),
                          lifetime.value_or(std::chrono::milliseconds(0)), token.may_rent() ? 1 : 0)
                      .one_field()
                      .as<std::int64_t>();
  tx.Exec(kNameByRole, id);
  return {GetCredential(tx, id), secret};
}

Issued CreateToken(Database& database, const v1::Credential& token,
                   std::optional<std::chrono::milliseconds> lifetime) {
  return Transact(database, [&](Transaction& tx) { return CreateToken(tx, token, lifetime); });
}

Issued RedeemToken(Database& database, std::int64_t token, const std::optional<AgentId>& agent,
                   const std::string& name) {
  const std::string secret = RandomSecret();
  return Transact(database, [&](Transaction& tx) {
    if (agent && !tx.Exec(kMayClaimAgent, token, *agent).one_field().as<bool>())
      throw Forbidden(
          "a rented machine's identity goes with the token that it was launched with, and with no other");
    if (agent) tx.Exec(kRevokeAgents, *agent);
    const pqxx::result made = tx.Exec(kRedeem, token, Sha256(secret), agent.value_or(AgentId()), name);
    if (made.empty()) throw UnknownCaller("the token is spent");
    return Issued{GetCredential(tx, made[0][0].as<std::int64_t>()), secret};
  });
}

std::optional<v1::Credential> FindCredential(Database& database, std::string_view secret) {
  const auto found = Transact(
      database,
      [&](Transaction& tx) { return tx.Query<v1::Credential>(Select("secret_hash = $1"), Sha256(secret)); },
      Unit::kStatement);
  return found.empty() ? std::nullopt : std::optional(found[0]);
}

std::vector<v1::Credential> ListCredentials(Database& database, bool only_valid) {
  return Transact(database, [&](Transaction& tx) {
    return tx.Query<v1::Credential>(Select(only_valid ? "state = 'valid'" : "true"));
  });
}

v1::Credential RevokeCredential(Database& database, std::int64_t id) {
  return Transact(database, [&](Transaction& tx) {
    tx.Exec("UPDATE credentials SET revoked_at = now() WHERE id = $1 AND revoked_at IS NULL", id);
    tx.Notify();
    return GetCredential(tx, id);
  });
}

}  // namespace regatta::store
