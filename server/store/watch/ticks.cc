#include "server/store/watch/ticks.h"

#include <set>

#include "base/error.h"
#include "base/origin.h"
#include "core/access/access.h"
#include "core/metrics/quantity.h"
#include "core/rentals/rented_job.h"
#include "core/schedule/cron.h"
#include "core/schedule/schedule.h"
#include "core/types/run_state.h"
#include "server/store/access/credentials.h"
#include "server/store/database/transaction.h"
#include "server/store/fleet/agent_lists.h"
#include "server/store/jobs/jobs.h"
#include "server/store/rentals/rentals.h"
#include "server/store/watch/absences.h"
#include "server/store/watch/schedules.h"
#include "server/store/webhooks/outbox.h"

namespace regatta::store {
namespace {

constexpr std::string_view kLockDue = R"(
  SELECT name, extract(epoch FROM next_at)::bigint FROM schedules WHERE next_at <= now()
  ORDER BY next_at LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED)";

// The queued runs that meet the condition, and with them the rest of their gangs.
std::string Skip(std::string_view condition, std::string_view message) {
  return fmt::format(R"(
    WITH late AS (
      SELECT runs.id, job_id, gang
      FROM jobs, LATERAL (SELECT * FROM runs WHERE job_id = jobs.id AND finished_at IS NULL OFFSET 0) runs
      LEFT JOIN agents ON agents.id = agent_id
      WHERE jobs.deadline IS NOT NULL AND runs.state = 'queued' AND {}),
    skipped AS (
      UPDATE runs SET state = 'skipped', reason = 'missed', message = '{}', finished_at = now()
      WHERE (state = 'queued') IS TRUE AND id = ANY (ARRAY(
        SELECT id FROM late UNION SELECT runs.id FROM late JOIN runs USING (job_id, gang) WHERE runs.gang > 0))
      RETURNING job_id, agent_id)
    INSERT INTO unjudged SELECT DISTINCT job_id, agent_id FROM skipped WHERE agent_id IS NOT NULL ON CONFLICT DO NOTHING)",
                     condition, message);
}

constexpr std::string_view kAway = "(online_until <= now() OR holding_back IS NOT NULL)";

// Its agent may only be cut off, and may still come back with the result.
constexpr std::string_view kWasLost =
    "EXISTS (SELECT FROM attempts WHERE (run_id, number, attempts.reason) = (runs.id, runs.attempt, "
    "'agent-lost'))";

// Its machine is on its way, or is about to be replaced.
constexpr std::string_view kIsRented =
    "EXISTS (SELECT FROM rentals WHERE holds_agent AND (placeholder_id = runs.id OR rentals.agent_id = "
    "runs.agent_id))";

constexpr std::string_view kStillRenting = R"(
  SELECT FROM rentals WHERE holds_agent AND (SELECT schedule FROM jobs WHERE id = job_id) = $1 LIMIT 1)";

constexpr std::string_view kJudgeSkipped = R"(
  INSERT INTO unjudged SELECT DISTINCT job_id, agent_id FROM runs
  WHERE job_id = $1 AND state = 'skipped' AND agent_id IS NOT NULL)";

constexpr std::string_view kEndDeadlines = R"(
  UPDATE jobs SET deadline = NULL
  WHERE deadline IS NOT NULL AND (SELECT true FROM runs WHERE job_id = jobs.id AND finished_at IS NULL LIMIT 1) IS NULL)";

constexpr std::string_view kBusyAgents = R"(
  SELECT DISTINCT agent_id FROM jobs JOIN runs ON job_id = jobs.id
  WHERE deadline IS NOT NULL AND schedule = $1 AND NOT confirms AND finished_at IS NULL AND NOT {})";

constexpr std::string_view kInsertTick = R"(
  INSERT INTO ticks VALUES ($1, 'epoch'::timestamptz + $2::bigint * interval '1 microsecond', $3, nullif($4::bigint, 0), $5, $6))";

// Takes out the runs of agents that still have work from an earlier tick. Returns how many those are.
std::size_t LeaveOutBusy(Transaction& tx, const v1::Schedule& schedule, Plan& plan) {
  std::set<std::string> busy;
  const pqxx::result rows = tx.Exec(fmt::format(kBusyAgents, kIsRented), schedule.name());
  for (const auto row : rows) busy.insert(row[0].as<std::string>(""));
  std::set<int> gangs;
  for (const v1::Run& run : plan.runs) {
    if (run.gang() > 0 && busy.contains(run.agent_id())) gangs.insert(run.gang());
  }
  std::erase_if(plan.runs, [&](const v1::Run& run) {
    return schedule.spec().any() ? !busy.empty()
                                 : busy.contains(run.agent_id()) || gangs.contains(run.gang());
  });
  return busy.size();
}

void JudgeLeftOut(Transaction& tx, const v1::Schedule& schedule, const Plan& plan, const v1::Tick& tick) {
  std::set<AgentId> planned;
  for (const v1::Run& run : plan.runs) {
    if (!run.agent_id().empty()) {
      planned.insert({run.agent_id()});
    } else if (!IsFinal(run.state())) {
      return;  // A job for any one agent leaves the others out by design.
    }
  }
  JudgeAgentsLeftOut(tx, schedule.name(), SpecOf(schedule), {planned.begin(), planned.end()},
                     tick.message().empty() ? "the schedule no longer has a run for this machine"
                                            : "the tick made no job: " + tick.message());
}

// What this tick rents. The credential that set the schedule must still allow that.
v1::PlanRentalsResponse PlanTickRentals(Transaction& tx, const v1::Schedule& schedule, v1::Tick& tick) {
  if (!schedule.spec().has_rent()) return {};
  const auto owner = tx.Exec("SELECT credential_id FROM schedules WHERE name = $1", schedule.name())
                         .one_field()
                         .as<std::int64_t>(0);
  At("the schedule may no longer rent, until it is added again",
     [&] { Require(GetCredential(tx, owner), Permission::kRent); });
  if (schedule.allow_overlap() || tx.Exec(kStillRenting, schedule.name()).empty())
    return PlanJobRentals(tx, schedule.spec());
  tick.set_message("the machines of an earlier tick were still rented");
  return {};
}

v1::Tick Fire(Transaction& tx, const v1::Schedule& schedule, absl::Time due, int missed) {
  // Skips what is still queued from earlier ticks, so that a machine which is offline never builds up a
  // backlog.
  tx.Exec(Skip(fmt::format("schedule = $1 AND (agent_id IS NULL OR {} OR missing_permission(task, agent_id) "
                           "IS NOT NULL) AND NOT {} AND NOT {}",
                           kAway, kWasLost, kIsRented),
               "its agent was still away at the next tick"),
          schedule.name());
  v1::Tick tick;
  tick.mutable_at()->set_seconds(absl::ToUnixSeconds(due));
  tick.set_missed(missed);
  Plan plan;
  const std::vector<v1::Agent> fleet = FleetFor(tx, SpecOf(schedule));
  v1::PlanRentalsResponse rentals;
  try {
    const Plan own = PlanOwnAgents(SpecOf(schedule), fleet);
    rentals = PlanTickRentals(tx, schedule, tick);
    plan = own;
  } catch (const Error& error) {
    tick.set_outcome("failed");
    tick.set_message(error.what());
    Enqueue(tx, NotifyOfFailedTick(schedule.name(), tick.message()));
  }
  JudgeLeftOut(tx, schedule, plan, tick);
  if (tick.outcome().empty()) {
    if (const std::size_t busy = schedule.allow_overlap() ? 0 : LeaveOutBusy(tx, schedule, plan); busy > 0)
      tick.set_message(fmt::format("{} still had the work of an earlier tick", Count(busy, "agent")));
    tick.set_outcome(plan.runs.empty() && rentals.rentals().empty() ? "overlap" : "fired");
  }
  if (tick.outcome() == "fired") {
    const JobId job = CreateJob(tx, SpecOf(schedule), plan,
                                {.schedule = schedule.name(), .deadline = DeadlineOf(schedule)});
    if (!rentals.rentals().empty()) RecordRentals(tx, job, SpecOf(schedule), kScheduledPriority, rentals);
    tick.set_job_id(job.value);
  }
  tx.Exec(kJudgeSkipped, tick.job_id());
  tx.Exec(kInsertTick, schedule.name(), absl::ToUnixMicros(due), tick.outcome(), tick.job_id(), missed,
          tick.message());
  return tick;
}

void FireAndAdvance(Transaction& tx, const std::string& name, absl::Time due) {
  const v1::Schedule schedule = LockSchedule(tx, name);
  const Cron cron(schedule.cron(), schedule.zone());
  const absl::Time now = tx.Now();
  int missed = 0;
  for (; cron.Next(due) <= now; ++missed) due = cron.Next(due);
  // The tick is there already if the database's clock was set back.
  if (tx.Exec("SELECT FROM ticks WHERE schedule = $1 AND at = to_timestamp($2)", schedule.name(),
              absl::ToUnixSeconds(due))
          .empty())
    Fire(tx, schedule, due, missed);
  tx.Exec("UPDATE schedules SET next_at = to_timestamp($2) WHERE name = $1", schedule.name(),
          absl::ToUnixSeconds(cron.Next(due)));
}

}  // namespace

bool FireDueSchedule(Database& database) {
  return Transact(database, [](Transaction& tx) {
    const pqxx::result found = tx.Exec(kLockDue);
    if (found.empty()) return false;
    const auto name = found[0][0].as<std::string>();
    const absl::Time due = absl::FromUnixSeconds(found[0][1].as<std::int64_t>());
    if (const auto fault = tx.Try("fire the schedule " + name, [&] { FireAndAdvance(tx, name, due); })) {
      // Otherwise it would stay the first that is due, and no other schedule would fire.
      tx.Exec(kInsertTick, name, absl::ToUnixMicros(tx.Now()), std::string("failed"), 0, 0, *fault);
      Enqueue(tx, NotifyOfFailedTick(name, *fault));
      tx.Exec("UPDATE schedules SET next_at = now() + interval '1 hour' WHERE name = $1", name);
    }
    return true;
  });
}

v1::Tick TriggerSchedule(Database& database, const std::string& name) {
  return Transact(database, [&](Transaction& tx) { return Fire(tx, LockSchedule(tx, name), tx.Now(), 0); });
}

void EnforceDeadlines(Database& database) {
  database.Transact([](Transaction& tx) {
    tx.Exec(Skip(fmt::format(R"(deadline < now() AND ({} OR NOT EXISTS (
                                  SELECT FROM runs begun WHERE (begun.job_id, begun.agent_id) = (jobs.id, runs.agent_id) AND attempt > 0)))",
                             kAway),
                 "its agent was away or busy until the deadline"));
    tx.Exec(kEndDeadlines);
  });
}

}  // namespace regatta::store
