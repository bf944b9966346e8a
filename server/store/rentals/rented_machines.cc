#include "server/store/rentals/rented_machines.h"

#include <map>
#include <set>

#include "base/durations.h"
#include "core/rentals/budget.h"
#include "server/store/access/credentials.h"
#include "server/store/database/transaction.h"
#include "server/store/rentals/rental_work.h"
#include "server/store/rentals/rentals.h"

namespace regatta::store {
namespace {

constexpr std::string_view kUnendedRentals =
    "SELECT id FROM rentals WHERE provider = $1 AND coalesce(ended_at, 'infinity') = 'infinity' ORDER BY id "
    "+ 0";

// Two providers may list the same account, and then each leaves the other's machines alone. Those of a
// provider that was removed go to whichever lists them.
constexpr std::string_view kRentalOfMachine = R"(
  SELECT id, provider = $2, NOT EXISTS (SELECT FROM providers WHERE name = provider) FROM rentals WHERE launch_name = $1)";

constexpr std::string_view kBeginEndCall = R"(
  UPDATE rentals SET end_called_at = now() WHERE id = $1 AND (end_called_at > now() - $2::interval) IS NOT TRUE)";

// A retry waits a little, and for as long as an earlier machine of its request turns out to exist after all.
// The provider may have been paused or changed since it was listed.
constexpr std::string_view kNextToLaunch = R"(
  SELECT id, job_id, agent_id FROM rentals
  WHERE provider = $1 AND coalesce(ended_at, 'infinity') = 'infinity' AND state = 'requested' AND job_id IS NOT NULL
    AND requested_at + CASE number WHEN 1 THEN '0' ELSE $3::interval END < 'epoch'::timestamptz + $4::bigint * interval '1 microsecond'
    AND EXISTS (SELECT FROM providers WHERE name = $1 AND active_in = this_database() AND definition = $2)
    AND NOT EXISTS (
      SELECT FROM rentals earlier
      WHERE (earlier.agent_id, earlier.job_id) = (rentals.agent_id, rentals.job_id) AND earlier.id < rentals.id AND ended_at IS NULL)
  ORDER BY id + 0 LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED)";

// What an earlier machine of this name left behind.
constexpr std::string_view kResetRentedAgent = R"(
  WITH revoked AS (UPDATE credentials SET revoked_at = now() WHERE agent_id = $1 AND revoked_at IS NULL)
  UPDATE agents SET departed_at = coalesce(departed_at, now()), online_until = '-infinity', drained = '{}' WHERE id = $1)";

// The rental that this provider must see to for a machine that exists. Zero if that is another provider's
// job.
std::int64_t RentalFor(Transaction& tx, const v1::Provider& provider, const std::string& launch_name) {
  const pqxx::result known = tx.Exec(kRentalOfMachine, launch_name, provider.name());
  if (known.empty()) {
    v1::Rental stray;
    stray.set_provider(provider.name());
    stray.set_kind(provider.kind());
    stray.set_launch_name(launch_name);
    stray.set_state(rental_state::kEnding);
    stray.set_reason(rental_reason::kUnrecorded);
    stray.set_message("it has this installation's tag but no record, so its cost is not known");
    return InsertRental(tx, stray, {}, 0);
  }
  const auto id = known[0][0].as<std::int64_t>();
  if (known[0][2].as<bool>()) tx.Exec("UPDATE rentals SET provider = $2 WHERE id = $1", id, provider.name());
  return known[0][1].as<bool>() || known[0][2].as<bool>() ? id : 0;
}

}  // namespace

std::vector<MachineToEnd> ApplyMachineList(Database& database, const ProviderTurn& turn,
                                           std::span<const ListedMachine> machines, std::size_t most,
                                           const RentalWaits& waits) {
  std::map<std::string, std::vector<ListedMachine>> by_name;
  for (const ListedMachine& machine : machines) by_name[machine.name].push_back(machine);
  const std::set<std::int64_t> ids = Transact(database, [&](Transaction& tx) {
    std::set<std::int64_t> found;
    if (tx.Exec("UPDATE providers SET error = '' WHERE name = $1 AND definition = $2 AND active_in = "
                "this_database()",
                turn.provider.name(), turn.provider)
            .affected_rows() == 0)
      return found;
    for (const ListedMachine& machine : machines) {
      if (machine.state != ListedMachine::State::kEnded)
        found.insert(RentalFor(tx, turn.provider, machine.name));
    }
    found.erase(0);
    for (const std::int64_t id : ReadIds(tx.Exec(kUnendedRentals, turn.provider.name()))) found.insert(id);
    return found;
  });

  std::vector<MachineToEnd> to_end;
  for (const std::int64_t id : ids) {
    const std::vector<ListedMachine> unwanted = Transact(database, [&](Transaction& tx) {
      // It is advanced first, so that a machine which powered off after its last run counts as finished.
      const v1::Rental rental =
          AdvanceOneRental(tx, id, waits, /*silence_counts=*/false, [&](v1::Rental& each, absl::Time now) {
            ReconcileRental(each, by_name[each.launch_name()], turn.began, now, waits);
          });
      const bool is_due =
          rental.state() == rental_state::kEnding && !by_name[rental.launch_name()].empty() &&
          to_end.size() < most &&
          tx.Exec(kBeginEndCall, id, absl::ToChronoMilliseconds(waits.before_retry)).affected_rows() > 0;
      return is_due ? by_name[rental.launch_name()] : std::vector<ListedMachine>();
    });
    for (const ListedMachine& machine : unwanted) {
      if (machine.state != ListedMachine::State::kEnded) to_end.push_back({id, machine});
    }
  }
  return to_end;
}

void NoteListFailure(Database& database, const ProviderTurn& turn, const std::string& error,
                     const RentalWaits& waits) {
  const std::string& provider = turn.provider.name();
  const std::vector<std::int64_t> ids = Transact(database, [&](Transaction& tx) {
    tx.Exec("UPDATE providers SET error = $2 WHERE name = $1", provider, error);
    return ReadIds(tx.Exec(kUnendedRentals, provider));
  });
  for (const std::int64_t id : ids) {
    ChangeRental(database, id, [&](v1::Rental& rental, absl::Time now) {
      rental.set_spend(SpendOf(rental, now));
      const std::string message = fmt::format("the machines of {} cannot be listed: {}", provider, error);
      if (rental.state() == rental_state::kEnding) rental.set_error(message);
      if (rental.state() != rental_state::kRequested) return;
      rental.set_message(message);
      if (now > FromProto(rental.requested_at()) + (2 * waits.before_retry))
        EndRental(rental, {rental_reason::kRefused, message}, now);
    });
  }
}

bool HasRequestedRentals(Database& database, const std::string& provider) {
  return Transact(database, [&](Transaction& tx) {
    return !tx.Exec(
                  "SELECT FROM rentals WHERE provider = $1 AND coalesce(ended_at, 'infinity') = 'infinity' "
                  "AND state = 'requested'",
                  provider)
                .empty();
  });
}

void RefuseRequestedRentals(Database& database, const std::string& provider, const std::string& why) {
  for (const std::int64_t id :
       Transact(database, [&](Transaction& tx) { return ReadIds(tx.Exec(kUnendedRentals, provider)); })) {
    ChangeRental(database, id, [&](v1::Rental& rental, absl::Time now) {
      if (rental.state() == rental_state::kRequested) EndRental(rental, {rental_reason::kRefused, why}, now);
    });
  }
}

std::optional<Launch> BeginNextLaunch(Database& database, const ProviderTurn& turn,
                                      const RentalWaits& waits) {
  return Transact(database, [&](Transaction& tx) -> std::optional<Launch> {
    const pqxx::result next =
        tx.Exec(kNextToLaunch, turn.provider.name(), turn.provider,
                absl::ToChronoMilliseconds(waits.before_retry), absl::ToUnixMicros(turn.began));
    if (next.empty()) return std::nullopt;
    const auto id = next[0][0].as<std::int64_t>();
    v1::Credential token;
    token.set_role("agent");
    token.set_name(fmt::format("rental-{}", id));
    const Issued issued = CreateToken(tx, token, std::nullopt);
    tx.Exec("UPDATE rentals SET token_id = $2 WHERE id = $1", id, issued.credential.id());
    tx.Exec(kResetRentedAgent, next[0][2].as<std::string>());
    return Launch{
        .rental = ChangeRental(tx, id,
                               [&](v1::Rental& rental, absl::Time now) { BeginLaunch(rental, now, waits); }),
        .spec =
            tx.Query<v1::JobSpec>("SELECT spec FROM jobs WHERE id = $1", next[0][1].as<std::int64_t>()).at(0),
        .secret = issued.secret};
  });
}

}  // namespace regatta::store
