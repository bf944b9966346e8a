#include "server/store/rentals/rental_work.h"

#include "base/error.h"
#include "core/rentals/budget.h"
#include "core/rentals/rented_job.h"
#include "server/store/database/transaction.h"
#include "server/store/fleet/agent_lists.h"
#include "server/store/jobs/jobs.h"
#include "server/store/webhooks/outbox.h"

namespace regatta::store {
namespace {

// Results that have not been judged may call for reruns, which need the machine. The agent's row outlasts
// each rental, so only a process that started after the launch is this machine's.
constexpr std::string_view kWorkOfRental = R"(
  SELECT agent_id, placeholder_id,
         coalesce((SELECT state = 'queued' FROM runs WHERE id = placeholder_id), false)
           OR EXISTS (SELECT FROM runs WHERE agent_id = rentals.agent_id AND state = 'queued')
           OR EXISTS (SELECT FROM runs WHERE agent_id = rentals.agent_id AND state = 'running')
           OR EXISTS (SELECT FROM unjudged WHERE agent_id = rentals.agent_id),
         departed_at IS NULL AND online_until > now() AND running_since > launched_at, departed_at IS NOT NULL
  FROM rentals LEFT JOIN agents ON agents.id = agent_id WHERE rentals.id = $1 AND holds_agent)";

// Its agent then stops, and a cloud's machine powers off, even if the provider cannot be reached.
constexpr std::string_view kShutOutMachine = R"(
  WITH revoked AS (
    UPDATE credentials SET revoked_at = now()
    WHERE revoked_at IS NULL AND (agent_id = $2 OR (id = (SELECT token_id FROM rentals WHERE id = $1) AND uses_left > 0))),
  departed AS (UPDATE agents SET departed_at = now(), online_until = '-infinity' WHERE id = $2 AND departed_at IS NULL)
  UPDATE runs SET lease_expires_at = now() WHERE agent_id = $2 AND state = 'running' AND lease_expires_at > now())";

constexpr std::string_view kEndRunsLeft = R"(
  UPDATE runs SET state = CASE $3 WHEN 'cancelled' THEN 'cancelled' ELSE 'failed' END, reason = $3, message = $4, finished_at = now()
  WHERE (state = 'queued') IS TRUE AND id = ANY (ARRAY(SELECT id FROM runs WHERE agent_id = $1 AND state = 'queued') || $2::bigint))";

struct HeldWork {
  AgentId agent;
  std::int64_t placeholder = 0;
  RentalWork work;
};

// Absent once the rental has let go of its agent.
std::optional<HeldWork> WorkOf(Transaction& tx, const v1::Rental& rental) {
  const pqxx::result rows = tx.Exec(kWorkOfRental, rental.id());
  if (rows.empty()) return std::nullopt;
  const auto row = rows[0];
  return HeldWork{.agent = {row[0].as<std::string>()},
                  .placeholder = row[1].as<std::int64_t>(0),
                  .work = {.is_left = row[2].as<bool>(),
                           .was_begun = row[1].is_null(),
                           .agent_joined = row[3].as<bool>(false),
                           .agent_departed = row[4].as<bool>()}};
}

void ReplacePlaceholder(Transaction& tx, v1::Rental& rental, const HeldWork& held, absl::Time now) {
  // With the job locked, a cancellation sees either the placeholder or all of the runs.
  const auto specs =
      tx.Query<v1::JobSpec>("SELECT spec FROM jobs WHERE id = $1 FOR NO KEY UPDATE", rental.job_id());
  if (specs.empty()) return;
  const v1::Agent agent = GetAgent(tx, held.agent);
  Plan plan;
  try {
    plan = PlanRentedMachine(specs[0], agent);
  } catch (const Error& error) {
    EndRental(rental,
              {rental_reason::kSetupFailed,
               fmt::format("{} cannot run the job: {}", rental.machine(), error.what())},
              now);
    return;
  }
  const pqxx::result removed = tx.Exec(
      "DELETE FROM runs WHERE id = $1 AND (state = 'queued') IS TRUE RETURNING priority", held.placeholder);
  if (removed.empty()) return;
  InsertPlan(tx, {rental.job_id()}, removed[0][0].as<int>(), plan);
  tx.Exec("UPDATE rentals SET placeholder_id = NULL WHERE id = $1", rental.id());
}

std::string WhyRunsAreLeft(const v1::Rental& rental) {
  if (DeservesRetry(rental))
    return rental.message() + ". Too little of the budget is left for another machine";
  if (rental.number() == 1 || rental.reason() == rental_reason::kCancelled) return rental.message();
  return fmt::format("{}. That was try {}", rental.message(), rental.number());
}

// The retry is recorded only once the provider has said that this machine has ended.
void RetryOrEndRuns(Transaction& tx, const v1::Rental& rental) {
  const std::optional<HeldWork> held = WorkOf(tx, rental);
  if (!held) return;
  tx.Exec(kShutOutMachine, rental.id(), held->agent);
  const bool may_retry = held->work.is_left && DeservesRetry(rental) &&
                         !tx.Exec("SELECT FROM providers WHERE name = $1", rental.provider()).empty();
  const std::optional<v1::Rental> retry = may_retry ? RetryOf(rental) : std::nullopt;
  if (!retry) tx.Exec(kEndRunsLeft, held->agent, held->placeholder, rental.reason(), WhyRunsAreLeft(rental));
  // A run that was under way comes back to the queue when its lease has run out.
  if (!HasEnded(rental) || (!retry && WorkOf(tx, rental).value_or(HeldWork()).work.is_left)) return;
  tx.Exec("UPDATE rentals SET holds_agent = false WHERE id = $1", rental.id());
  if (retry) InsertRental(tx, *retry, held->agent, held->placeholder);
}

void AdvanceLockedRental(Transaction& tx, v1::Rental& rental, absl::Time now, const RentalWaits& waits,
                         bool silence_counts) {
  const std::optional<HeldWork> held = WorkOf(tx, rental);
  RentalWork work = held ? held->work : RentalWork();
  work.silence_counts = silence_counts;
  const bool was_overdue = rental.overdue();
  AdvanceRental(rental, work, now, waits);
  if (held && held->placeholder > 0 && rental.state() == rental_state::kRunning)
    ReplacePlaceholder(tx, rental, *held, now);
  if (rental.overdue() && !was_overdue) Enqueue(tx, NotifyOfOverdueRental(rental));
}

}  // namespace

v1::Rental AdvanceOneRental(Transaction& tx, std::int64_t id, const RentalWaits& waits, bool silence_counts,
                            const RentalChange& then) {
  const v1::Rental rental = ChangeRental(tx, id, [&](v1::Rental& each, absl::Time now) {
    AdvanceLockedRental(tx, each, now, waits, silence_counts);
    if (then) then(each, now);
  });
  if (IsEnding(rental)) RetryOrEndRuns(tx, rental);
  return rental;
}

void AdvanceRentals(Database& database, const RentalWaits& waits, bool silence_counts) {
  const std::vector<std::int64_t> ids = Transact(
      database,
      [](Transaction& tx) {
        return ReadIds(tx.Exec("SELECT id FROM rentals WHERE ended_at IS NULL OR holds_agent"));
      },
      Unit::kStatement);
  for (const std::int64_t id : ids) {
    database.Transact([&](Transaction& tx) {
      tx.Try(fmt::format("advance rental {}", id), [&] { AdvanceOneRental(tx, id, waits, silence_counts); });
    });
  }
}

}  // namespace regatta::store
