#include "server/store/rentals/providers.h"

#include "base/error.h"
#include "core/metrics/quantity.h"
#include "core/rentals/provider.h"
#include "core/types/limits.h"
#include "server/store/database/transaction.h"

namespace regatta::store {
namespace {

// A rental counts in the month in which it ends. One that waits for its retry keeps its reservation.
constexpr std::string_view kListProviders = R"(
  SELECT definition || jsonb_build_object(
    'paused', active_in IS DISTINCT FROM this_database(), 'error', error,
    'spent', (SELECT sum(spend) FROM rentals
              WHERE provider = name AND coalesce(ended_at, 'infinity') >= date_trunc('month', now(), 'UTC')),
    'reserved', (SELECT sum(greatest(budget - spend, 0)) FROM rentals
                 WHERE (ended_at IS NULL OR holds_agent) AND (provider = name) IS TRUE))
  FROM providers ORDER BY name)";

constexpr std::string_view kSetProvider = R"(
  INSERT INTO providers (name, definition, active_in) VALUES ($1, $2, this_database())
  ON CONFLICT (name) DO UPDATE SET definition = excluded.definition, error = '')";

constexpr std::string_view kCountUnended =
    "SELECT count(*) FROM rentals WHERE provider = $1 AND coalesce(ended_at, 'infinity') = 'infinity'";

constexpr std::string_view kAbandonRentals = R"(
  UPDATE rentals SET state = 'abandoned', reason = 'cancelled', message = 'its provider was removed', overdue = false,
                     changed_at = now(), ended_at = now()
  WHERE provider = $1 AND coalesce(ended_at, 'infinity') = 'infinity')";

// A rental that needs a call to the provider does not wait for the next list in the usual order.
constexpr std::string_view kTakeProviderTurns = R"(
  UPDATE providers SET listed_at = now() WHERE name = ANY (ARRAY(
    SELECT name FROM providers
    WHERE name <> ALL ($1::text[]) AND active_in = this_database() AND (
      listed_at < now() - CASE error WHEN '' THEN $3::interval ELSE $4::interval END OR EXISTS (
        SELECT FROM rentals WHERE provider = name AND coalesce(ended_at, 'infinity') = 'infinity'
          AND (listed_at < now() - $2::interval OR (state IN ('requested', 'ending') AND changed_at > listed_at))))
    FOR NO KEY UPDATE SKIP LOCKED))
  RETURNING definition)";

Error NoSuchProvider(const std::string& name) {
  return NotFound("there is no provider '{}'; `regatta provider list` lists them", name);
}

std::size_t CountUnended(Transaction& tx, const std::string& provider) {
  return tx.Exec(kCountUnended, provider).one_field().as<std::size_t>();
}

}  // namespace

std::string InstallationTag(Transaction& tx) {
  return tx.Exec("SELECT tag FROM installation").one_field().as<std::string>();
}

std::string InstallationTag(Database& database) {
  return Transact(database, [](Transaction& tx) { return InstallationTag(tx); });
}

void SetProvider(Database& database, const v1::Provider& provider, bool replace) {
  database.Transact([&](Transaction& tx) {
    tx.Exec("SELECT FROM installation FOR UPDATE");  // Keeps two new providers of one name apart.
    const auto earlier = tx.Query<v1::Provider>("SELECT definition FROM providers WHERE name = $1 FOR UPDATE",
                                                provider.name());
    if (earlier.empty() && tx.Exec("SELECT FROM providers").size() >= limits::kProviders)
      throw Invalid("there may be {} providers", limits::kProviders);
    if (!earlier.empty() && !replace)
      throw Invalid("there already is a provider '{}'; --replace changes it", provider.name());
    if (!earlier.empty() && !ListsSameMachines(earlier[0], provider) &&
        CountUnended(tx, provider.name()) > 0) {
      throw Invalid(
          "{} has machines that have not ended, which another kind, region or profile would not list",
          provider.name());
    }
    tx.Exec(kSetProvider, provider.name(), provider);
  });
}

std::vector<v1::Provider> ListProviders(Transaction& tx) { return tx.Query<v1::Provider>(kListProviders); }

std::vector<v1::Provider> ListProviders(Database& database) {
  return Transact(database, [](Transaction& tx) { return ListProviders(tx); });
}

void PauseProvider(Database& database, const std::string& name, bool paused) {
  database.Transact([&](Transaction& tx) {
    if (tx.Exec(
              R"(UPDATE providers SET active_in = CASE WHEN $2 = 0 THEN this_database() END, listed_at = '-infinity'
                   WHERE name = lower($1))",
              name, paused ? 1 : 0)
            .affected_rows() == 0)
      throw NoSuchProvider(name);
  });
}

void RemoveProvider(Database& database, const std::string& name, bool abandon) {
  database.Transact([&](Transaction& tx) {
    const pqxx::result removed = tx.Exec("DELETE FROM providers WHERE name = lower($1) RETURNING name", name);
    if (removed.empty()) throw NoSuchProvider(name);
    const auto provider = removed[0][0].as<std::string>();
    if (const std::size_t unended = CountUnended(tx, provider); unended > 0 && !abandon) {
      throw Invalid(
          "{} has {} still to end; see `regatta rentals`. With --abandon, nothing would end them any more",
          provider, Count(unended, "machine"));
    }
    tx.Exec(kAbandonRentals, provider);
  });
}

std::vector<ProviderTurn> TakeProviderTurns(Database& database, const std::vector<std::string>& busy,
                                            const RentalWaits& waits) {
  return Transact(database, [&](Transaction& tx) {
    std::vector<ProviderTurn> turns;
    for (v1::Provider& provider :
         tx.Query<v1::Provider>(kTakeProviderTurns, busy, absl::ToChronoMilliseconds(waits.between_lists),
                                absl::ToChronoMilliseconds(waits.between_idle_lists),
                                absl::ToChronoMilliseconds(waits.before_retry)))
      turns.push_back({.provider = std::move(provider), .tag = InstallationTag(tx), .began = tx.Now()});
    return turns;
  });
}

}  // namespace regatta::store
