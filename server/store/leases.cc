#include "server/store/leases.h"

#include "core/cost.h"
#include "core/devices.h"
#include "core/error.h"
#include "core/gangs.h"
#include "core/run_state.h"
#include "core/runtimes.h"
#include "server/store/gangs.h"
#include "server/store/prices.h"
#include "server/store/runs.h"
#include "server/store/telemetry.h"
#include "server/store/transaction.h"

namespace regatta::store {
namespace {

// A job for any agent that should go before this agent's own next run. Its lock lets one agent adopt all of
// it.
constexpr std::string_view kLockOpenJob = R"(
  WITH next AS (
    (SELECT id, priority, NULL::bigint AS open_job FROM runs WHERE id = next_run($1))
    UNION ALL
    (SELECT id, priority, job_id FROM runs JOIN job_candidates USING (job_id)
     WHERE runs.agent_id IS NULL AND state = 'queued' AND job_candidates.agent_id = $1
     ORDER BY priority DESC, id LIMIT 1)
    ORDER BY priority DESC, id LIMIT 1)
  SELECT id FROM jobs WHERE id = (SELECT open_job FROM next) FOR NO KEY UPDATE)";

constexpr std::string_view kAdoptJob = R"(
  UPDATE runs SET agent_id = $1 WHERE job_id = $2 AND agent_id IS NULL AND state = 'queued')";

constexpr std::string_view kNextRun = "SELECT id, gang > 0, node FROM runs WHERE id = next_run($1)";

constexpr std::string_view kClaimRun = R"(
  WITH claimed AS (
    UPDATE runs SET state = 'running', attempt = attempt + 1, lease_expires_at = now() + $2::interval
    WHERE id = $1 AND state = 'queued'
    RETURNING id, attempt, agent_id)
  INSERT INTO attempts (run_id, number, agent_id) SELECT * FROM claimed)";

constexpr std::string_view kHeldRun = R"(
  SELECT runs.id, attempt, task, gang > 0, extract(epoch FROM now() - submitted_at)
  FROM runs JOIN jobs ON jobs.id = job_id WHERE agent_id = $1 AND state = 'running')";

constexpr std::string_view kDrained =
    "SELECT jsonb_build_object('drained', drained) FROM agents WHERE id = $1";

constexpr std::string_view kRenewLease = R"(
  UPDATE runs SET lease_expires_at = now() + $4::interval
  WHERE id = $1 AND attempt = $2 AND agent_id = $3 AND state = 'running'
  RETURNING cancel_requested, gang > 0)";

constexpr std::string_view kLockAttempt = R"(
  SELECT task->>'workload', cancel_requested,
         (SELECT count(*) FROM attempts WHERE run_id = $1 AND reason = 'agent-lost'), gang > 0, node
  FROM runs WHERE id = $1 AND attempt = $2 AND agent_id = $3 AND state = 'running' FOR NO KEY UPDATE)";

constexpr std::string_view kEndAttempt = R"(
  UPDATE attempts
  SET finished_at = now(), reason = $3, progress = NULL,
      spend = nullif($4, '')::float8 * greatest(extract(epoch FROM now() - started_at), 0) / 3600
  WHERE run_id = $1 AND number = $2
  RETURNING spend)";

constexpr std::string_view kRequeueRun =
    "UPDATE runs SET state = 'queued', lease_expires_at = NULL WHERE id = $1";

constexpr std::string_view kFinishRun = R"(
  UPDATE runs
  SET state = $2, reason = $3, message = $4, result = CASE $2 WHEN 'succeeded' THEN $5::jsonb END,
      lease_expires_at = NULL, finished_at = now()
  WHERE id = $1)";

constexpr std::string_view kMarkLatest = R"(
  INSERT INTO latest_results
  SELECT agent_id, device, task->>'workload', sha256(convert_to(task->>'params', 'UTF8')), id FROM runs
  WHERE id = $1 AND NOT task ? 'contest' AND node = 0
  ON CONFLICT (agent_id, device, workload, params_hash) DO UPDATE SET run_id = excluded.run_id)";

constexpr std::string_view kMarkUnjudged = R"(
  INSERT INTO unjudged SELECT job_id, agent_id FROM runs JOIN jobs ON jobs.id = job_id
  WHERE runs.id = $1 AND schedule IS NOT NULL ON CONFLICT DO NOTHING)";

// What else is the same needs at least as much memory with a larger batch.
constexpr std::string_view kSkipLargerBatches = R"(
  UPDATE runs
  SET state = 'skipped', reason = 'out-of-memory', finished_at = now(),
      message = format('batch=%s already ran out of memory on this device', failed.task #>> '{params,batch}')
  FROM runs failed
  WHERE failed.id = $1 AND runs.job_id = failed.job_id AND runs.agent_id = failed.agent_id AND runs.state = 'queued'
    AND runs.gang = 0 AND runs.task #- '{params,batch}' = failed.task #- '{params,batch}'
    AND substring(runs.task #>> '{params,batch}' FROM '^[0-9]+$')::numeric >
        substring(failed.task #>> '{params,batch}' FROM '^[0-9]+$')::numeric)";

// The statement's query sees the table as it was before its insert.
constexpr std::string_view kCheckedRecently = R"(
  WITH marked AS (
    INSERT INTO lease_checks (checked_at) VALUES (now()) ON CONFLICT (only_row) DO UPDATE SET checked_at = now())
  SELECT FROM lease_checks WHERE checked_at > now() - $1::interval / 2)";

constexpr std::string_view kGrantGrace = R"(
  UPDATE runs SET lease_expires_at = now() + $1::interval WHERE state = 'running')";

constexpr std::string_view kLockExpired = R"(
  SELECT id, attempt, agent_id FROM runs WHERE state = 'running' AND lease_expires_at < now()
  FOR NO KEY UPDATE SKIP LOCKED)";

constexpr std::string_view kReopenJobs = R"(
  UPDATE runs SET agent_id = NULL, device = task->>'device'
  FROM agents, job_candidates
  WHERE runs.state = 'queued' AND runs.agent_id = agents.id
    AND (agents.last_seen_at < now() - $1::interval OR agents.holding_back IS NOT NULL)
    AND job_candidates.job_id = runs.job_id AND job_candidates.agent_id = agents.id
    AND NOT EXISTS (SELECT FROM runs held WHERE held.agent_id = agents.id AND held.state = 'running'))";

v1::AttemptId ReadAttempt(const pqxx::row_ref& row) {
  v1::AttemptId attempt;
  attempt.set_run_id(row[0].as<std::int64_t>());
  attempt.set_number(row[1].as<int>());
  return attempt;
}

void FinishRun(Transaction& tx, RunId run, const v1::Outcome& outcome) {
  tx.Exec(kFinishRun, run, StateName(outcome.state()), outcome.reason(), outcome.message(), outcome.result());
  InsertTelemetry(tx, run, outcome.telemetry());
  if (outcome.state() != v1::RUN_STATE_SUCCEEDED) return;
  tx.Exec(kMarkLatest, run);
  tx.Exec(kMarkUnjudged, run);
  if (outcome.has_steps()) InsertSteps(tx, run, outcome.steps());
}

void Charge(const std::optional<v1::Price>& price, v1::Result& result) {
  result.clear_price();
  if (price) *result.mutable_price() = *price;
  DeriveCosts(result);
}

// A node is never tried again by itself, and has no result once another has failed.
void FailAsAWhole(Transaction& tx, RunId run, v1::Outcome& outcome) {
  if (outcome.state() == v1::RUN_STATE_QUEUED) {
    outcome = Ending(v1::RUN_STATE_FAILED, outcome.reason(), "its agent left, so the other nodes fail too");
  } else if (const std::optional<std::string> peer = FailedPeer(tx, run);
             peer && outcome.state() != v1::RUN_STATE_FAILED) {
    outcome = Ending(v1::RUN_STATE_FAILED, reason::kNodeFailed, fmt::format("the node on {} failed", *peer));
  }
  if (!outcome.has_result()) tx.Notify();
}

// The run that it has just been given, or the one that node 0's claim gave it.
std::optional<Lease> HeldLease(Transaction& tx, const AgentId& agent, const v1::Agent& drains) {
  const pqxx::result held = tx.Exec(kHeldRun, agent);
  if (held.empty()) return std::nullopt;
  Lease lease{.attempt = ReadAttempt(held[0]), .waited = Seconds(held[0][4].as<double>())};
  FromJson(held[0][2].view(), lease.task);
  if (held[0][3].as<bool>()) *lease.task.mutable_rendezvous() = RendezvousOf(tx, {lease.attempt.run_id()});
  if (lease.task.device().empty() || lease.task.has_contest()) {
    ChooseDevice(tx.Query<v1::Agent>("SELECT description FROM agents WHERE id = $1", agent).at(0),
                 lease.task);
    tx.Exec("UPDATE runs SET device = $2 WHERE id = $1", lease.attempt.run_id(), lease.task.device());
  }
  for (const auto& entry : drains.drained()) {
    lease.task.add_drained(entry.first);
    if (!lease.task.has_contest()) continue;
    lease.task.mutable_contest()->mutable_a()->add_drained(entry.first);
    lease.task.mutable_contest()->mutable_b()->add_drained(entry.first);
  }
  return lease;
}

std::optional<Settlement> Settle(Transaction& tx, const AgentId& agent, const v1::AttemptId& attempt,
                                 v1::Outcome outcome) {
  const RunId run{attempt.run_id()};
  const pqxx::result held = tx.Exec(kLockAttempt, run, attempt.number(), agent);
  if (held.empty()) return std::nullopt;
  const std::optional<v1::Price> price = PriceOf(tx, {agent});
  const pqxx::result ended = tx.Exec(kEndAttempt, run, attempt.number(), outcome.reason(),
                                     price ? fmt::to_string(price->usd_per_hour()) : "");
  Settlement settlement{.run = run,
                        .workload = held[0][0].as<std::string>(),
                        .attempt_reason = outcome.reason(),
                        .spend = ended[0][0].as<double>(0)};

  const bool in_gang = held[0][3].as<bool>();
  const int node = held[0][4].as<int>();
  if (in_gang && !held[0][1].as<bool>()) FailAsAWhole(tx, run, outcome);
  if (in_gang) KeepNodesPart(node, outcome);
  if (outcome.state() == v1::RUN_STATE_QUEUED) {
    if (held[0][1].as<bool>()) {
      outcome = Ending(v1::RUN_STATE_CANCELLED, reason::kCancelled, "");
    } else if (outcome.reason() == reason::kAgentLost && held[0][2].as<int>() + 1 >= kMostLosses) {
      outcome = Ending(v1::RUN_STATE_FAILED, reason::kAgentLost,
                       fmt::format("its agent was lost {} times while running it", kMostLosses));
    }
  }
  if (outcome.state() == v1::RUN_STATE_QUEUED) {
    tx.Exec(kRequeueRun, run);
  } else {
    // Node 0 is charged for the whole gang.
    if (outcome.has_result() && node == 0)
      Charge(in_gang ? PriceOf(tx, AgentsOfGang(tx, run)) : price, *outcome.mutable_result());
    FinishRun(tx, run, outcome);
    if (outcome.reason() == reason::kOutOfMemory)
      settlement.skipped = tx.Exec(kSkipLargerBatches, run).affected_rows();
  }
  settlement.state = outcome.state();
  return settlement;
}

}  // namespace

std::optional<Lease> ClaimRun(Database& database, const Session& session) {
  return Transact(database, [&](Transaction& tx) -> std::optional<Lease> {
    TouchSession(tx, session);
    const v1::Agent drains = tx.Query<v1::Agent>(kDrained, session.agent).at(0);
    if (std::optional<Lease> held = HeldLease(tx, session.agent, drains))
      return held->task.has_rendezvous() ? held : std::nullopt;
    if (drains.drained().contains(kHost)) return std::nullopt;
    // An adoption changes nothing if another agent was first, and then the next open job has its turn.
    for (pqxx::result job; !(job = tx.Exec(kLockOpenJob, session.agent)).empty();) {
      if (tx.Exec(kAdoptJob, session.agent, job[0][0].as<std::int64_t>()).affected_rows() > 0) break;
    }
    const pqxx::result next = tx.Exec(kNextRun, session.agent);
    if (next.empty()) return std::nullopt;
    const RunId run{next[0][0].as<std::int64_t>()};
    if (!next[0][1].as<bool>()) {
      tx.Exec(kClaimRun, run, session.lease);
    } else if (next[0][2].as<int>() == 0) {
      ClaimGang(tx, run, session.lease);
    }
    return HeldLease(tx, session.agent, drains);
  });
}

bool RenewLease(Database& database, const Session& session, const std::optional<v1::AttemptId>& held) {
  return Transact(database, [&](Transaction& tx) {
    TouchSession(tx, session);
    if (!held) return false;
    const pqxx::result renewed =
        tx.Exec(kRenewLease, held->run_id(), held->number(), session.agent, session.lease);
    return !renewed.empty() && !renewed[0][0].as<bool>() &&
           !(renewed[0][1].as<bool>() && FailedPeer(tx, {held->run_id()}));
  });
}

std::optional<v1::AttemptId> CurrentAttempt(Database& database, const AgentId& agent) {
  return Transact(database, [&](Transaction& tx) -> std::optional<v1::AttemptId> {
    const pqxx::result rows =
        tx.Exec("SELECT id, attempt FROM runs WHERE agent_id = $1 AND state = 'running'", agent);
    if (rows.empty()) return std::nullopt;
    return ReadAttempt(rows[0]);
  });
}

std::optional<Settlement> FinishAttempt(Database& database, const AgentId& agent,
                                        const v1::AttemptId& attempt, const v1::Outcome& outcome) {
  const bool needs_reason = outcome.state() != v1::RUN_STATE_SUCCEEDED;
  if ((!IsFinal(outcome.state()) && outcome.state() != v1::RUN_STATE_QUEUED) ||
      needs_reason == outcome.reason().empty()) {
    throw Invalid("an attempt cannot end as '{}' with the reason '{}'", StateName(outcome.state()),
                  outcome.reason());
  }
  return Transact(database, [&](Transaction& tx) { return Settle(tx, agent, attempt, outcome); });
}

std::vector<Settlement> ExpireLeases(Database& database, std::chrono::milliseconds lease) {
  return Transact(database, [&](Transaction& tx) {
    std::vector<Settlement> settlements;
    if (tx.Exec(kCheckedRecently, lease).empty()) {
      tx.Exec(kGrantGrace, lease);
      return settlements;
    }
    const pqxx::result expired = tx.Exec(kLockExpired);
    for (const auto row : expired) {
      const auto settlement = Settle(tx, {row[2].as<std::string>()}, ReadAttempt(row),
                                     Ending(v1::RUN_STATE_QUEUED, reason::kAgentLost, ""));
      if (settlement) settlements.push_back(*settlement);
    }
    tx.Exec(kReopenJobs, lease);
    return settlements;
  });
}

}  // namespace regatta::store
