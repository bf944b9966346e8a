#include "server/store/jobs/settlements.h"

#include "base/durations.h"
#include "base/error.h"
#include "core/metrics/derived.h"
#include "core/metrics/values.h"
#include "core/plan/gangs.h"
#include "core/types/limits.h"
#include "core/types/run_state.h"
#include "core/types/workload_names.h"
#include "server/store/database/transaction.h"
#include "server/store/fleet/prices.h"
#include "server/store/jobs/gangs.h"
#include "server/store/results/health_reports.h"
#include "server/store/results/kept_files.h"
#include "server/store/results/metric_definitions.h"
#include "server/store/results/telemetry.h"

namespace regatta::store {
namespace {

// An attempt that was resumed already has a spend, from when it was given up. That stands if its agent then
// reports it as lost after all.
constexpr std::string_view kEndAttempt = R"(
  WITH held AS (SELECT * FROM runs WHERE id = $1 AND is_current(runs, $2, $3) FOR NO KEY UPDATE)
  UPDATE attempts
  SET finished_at = now(), reason = $4, progress = NULL,
      spend = coalesce(
        CASE WHEN $4 = 'agent-lost' AND lease_expires_at >= now() THEN spend END,
        nullif($5, '')::float8 * greatest(least(extract(epoch FROM now() - started_at)::float8, nullif($6, '')::float8), 0) / 3600)
  FROM held WHERE run_id = $1 AND number = $2
  RETURNING task->>'workload', cancel_requested,
            (SELECT count(*) FROM attempts WHERE run_id = $1 AND reason = 'agent-lost'), gang > 0, node,
            greatest(spend - (SELECT coalesce(spend, 0) FROM attempts WHERE run_id = $1 AND number = $2), 0),
            task #>> '{params,drain}' = 'yes')";

constexpr std::string_view kRequeueRun =
    "UPDATE runs SET state = 'queued', lease_expires_at = NULL WHERE id = $1";

constexpr std::string_view kFinishRun = R"(
  WITH finished AS (
    UPDATE runs
    SET state = $2, reason = $3, message = $4, result = CASE $2 WHEN 'succeeded' THEN $5::jsonb END,
        epochs = nullif($8::jsonb->'epochs', '[]'), lease_expires_at = NULL, finished_at = now()
    WHERE id = $1
    RETURNING id, job_id, agent_id, device, task, node, state),
  succeeded AS (SELECT * FROM finished WHERE state = 'succeeded'),
  latest AS (
    INSERT INTO latest_results
    SELECT agent_id, device, task->>'workload', sha256(convert_to(task->>'params', 'UTF8')), id FROM succeeded
    WHERE NOT task ? 'contest' AND node = 0
    ON CONFLICT (agent_id, device, workload, params_hash) DO UPDATE SET run_id = excluded.run_id),
  to_judge AS (
    INSERT INTO unjudged SELECT job_id, agent_id FROM finished
    WHERE (SELECT schedule IS NOT NULL FROM jobs WHERE id = job_id) ON CONFLICT DO NOTHING)
  INSERT INTO run_steps SELECT id, $6 FROM succeeded WHERE $7 = 1)";

// After running out of memory, the same task with a larger batch would too.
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

constexpr std::string_view kForgetCandidates = R"(
  DELETE FROM job_candidates WHERE job_id IN (
    SELECT job_id FROM (SELECT DISTINCT job_id FROM job_candidates) open
    WHERE (SELECT true FROM runs WHERE job_id = open.job_id AND finished_at IS NULL LIMIT 1) IS NULL))";

constexpr std::string_view kReopenJobs = R"(
  UPDATE runs SET agent_id = NULL, device = task->>'device'
  WHERE lease_expires_at IS NULL AND finished_at IS NULL AND id = ANY (ARRAY(
    SELECT unnest(ARRAY(SELECT id FROM runs WHERE (job_id, agent_id) = (job_candidates.job_id, agents.id) AND finished_at IS NULL))
    FROM job_candidates JOIN agents ON agents.id = agent_id
    WHERE (last_seen_at < now() - $1::interval OR holding_back IS NOT NULL)
      AND NOT EXISTS (SELECT FROM runs held WHERE held.agent_id = agents.id AND held.state = 'running'))))";

void CheckOutcome(const v1::Outcome& outcome) {
  const bool needs_reason = outcome.state() != v1::RUN_STATE_SUCCEEDED;
  if ((!IsFinal(outcome.state()) && outcome.state() != v1::RUN_STATE_QUEUED) ||
      needs_reason == outcome.reason().empty()) {
    throw Invalid("an attempt cannot end as '{}' with the reason '{}'", StateName(outcome.state()),
                  outcome.reason());
  }
  // The agent adds a little to what its child may report.
  if (outcome.result().ByteSizeLong() + outcome.message().size() > 2 * limits::kResultBytes)
    throw Invalid("a result may have {} bytes", limits::kResultBytes);
  CheckMetrics(outcome.result());
  CheckEpochs(outcome.epochs());
}

void FinishRun(Transaction& tx, RunId run, const v1::Outcome& outcome) {
  v1::Run unfinished;
  if (!outcome.has_result()) *unfinished.mutable_epochs() = outcome.epochs();
  tx.Exec(kFinishRun, run, StateName(outcome.state()), outcome.reason(), outcome.message(), outcome.result(),
          Bytes{outcome.steps().SerializeAsString()}, outcome.has_steps() ? 1 : 0, unfinished);
  InsertTelemetry(tx, run, outcome.telemetry());
  InsertKeptFiles(tx, run, outcome);
  StoreUnits(tx, {&outcome.result(), 1});
}

void Charge(const std::optional<v1::Price>& price, v1::Result& result) {
  result.clear_price();
  if (price) *result.mutable_price() = *price;
  DeriveMetrics(result);
}

// Makes a gang fail as a whole: a node is never retried alone, and has no result once another node has
// failed.
void FailAsAWhole(Transaction& tx, RunId run, v1::Outcome& outcome) {
  if (outcome.state() == v1::RUN_STATE_QUEUED) {
    outcome =
        MakeOutcome(v1::RUN_STATE_FAILED, outcome.reason(), "its agent left, so the other nodes fail too");
  } else if (const std::optional<std::string> peer = FailedPeer(tx, run);
             peer && outcome.state() != v1::RUN_STATE_FAILED) {
    outcome =
        MakeOutcome(v1::RUN_STATE_FAILED, reason::kNodeFailed, fmt::format("the node on {} failed", *peer));
  }
  if (!outcome.has_result()) tx.Notify();
}

std::optional<Settlement> Settle(Transaction& tx, const AgentId& agent, const v1::AttemptId& attempt,
                                 v1::Outcome outcome) {
  const RunId run{attempt.run_id()};
  const std::optional<v1::Price> price = PriceOf(tx, {agent});
  const pqxx::result held =
      tx.Exec(kEndAttempt, run, attempt.number(), agent, outcome.reason(),
              price ? fmt::to_string(price->usd_per_hour()) : "",
              outcome.has_duration() ? fmt::to_string(Seconds(FromProto(outcome.duration())).count()) : "");
  if (held.empty()) return std::nullopt;
  Settlement settlement{.run = run,
                        .workload = held[0][0].as<std::string>(),
                        .attempt_reason = outcome.reason(),
                        .spend = held[0][5].as<double>(0)};

  const bool in_gang = held[0][3].as<bool>();
  const int node = held[0][4].as<int>();
  if (in_gang && !held[0][1].as<bool>()) FailAsAWhole(tx, run, outcome);
  if (in_gang) KeepNodesPart(node, outcome);
  if (outcome.state() == v1::RUN_STATE_QUEUED) {
    if (held[0][1].as<bool>()) {
      outcome = MakeOutcome(v1::RUN_STATE_CANCELLED, reason::kCancelled, "");
    } else if (outcome.reason() == reason::kAgentLost && held[0][2].as<int>() + 1 >= kMostLosses) {
      outcome = MakeOutcome(v1::RUN_STATE_FAILED, reason::kAgentLost,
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
    if (settlement.workload == kHealth)
      RecordHealth(tx, agent, outcome.result().health(), held[0][6].as<bool>(false));
    if (outcome.reason() == reason::kOutOfMemory)
      settlement.skipped = tx.Exec(kSkipLargerBatches, run).affected_rows();
  }
  settlement.state = outcome.state();
  return settlement;
}

}  // namespace

std::optional<Settlement> FinishAttempt(Database& database, const AgentId& agent,
                                        const v1::AttemptId& attempt, const v1::Outcome& outcome) {
  CheckOutcome(outcome);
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
      v1::AttemptId attempt;
      attempt.set_run_id(row[0].as<std::int64_t>());
      attempt.set_number(row[1].as<int>());
      tx.Try(fmt::format("end the lost attempt of run {}", attempt.run_id()), [&] {
        const auto settlement = Settle(tx, {row[2].as<std::string>()}, attempt,
                                       MakeOutcome(v1::RUN_STATE_QUEUED, reason::kAgentLost, ""));
        if (settlement) settlements.push_back(*settlement);
      });
    }
    tx.Exec(kForgetCandidates);
    tx.Exec(kReopenJobs, lease);
    return settlements;
  });
}

}  // namespace regatta::store
