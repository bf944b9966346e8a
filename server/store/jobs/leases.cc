#include "server/store/jobs/leases.h"

#include "base/error.h"
#include "core/plan/command_extras.h"
#include "core/plan/devices.h"
#include "core/plan/runtimes.h"
#include "core/types/workload_names.h"
#include "server/store/database/transaction.h"
#include "server/store/fleet/agent_lists.h"
#include "server/store/jobs/gangs.h"
#include "server/store/jobs/jobs.h"
#include "server/store/results/health_reports.h"

namespace regatta::store {
namespace {

// It holds the agent's row until the transaction ends.
constexpr std::string_view kTouchSession = R"(
  UPDATE agents SET last_seen_at = now(), online_until = now() + $4::interval WHERE id = $1 AND session = $2
  RETURNING (SELECT revoked_at IS NOT NULL FROM credentials WHERE id = $3), jsonb_build_object('drained', drained),
            (SELECT true FROM job_candidates WHERE agent_id = $1 LIMIT 1))";

// Finds a job for any agent that comes before this idle agent's own next run. Locking it makes sure that one
// agent gets all of its runs.
constexpr std::string_view kLockOpenJob = R"(
  WITH next AS (
    (SELECT job_id, priority, false AS is_open FROM runs WHERE id = (SELECT next_run($1)))
    UNION ALL
    (SELECT job_id, priority, true FROM job_candidates, LATERAL (
       SELECT priority, task FROM runs WHERE job_id = job_candidates.job_id AND agent_id IS NULL AND finished_at IS NULL LIMIT 1) run
     WHERE agent_id = $1 AND missing_permission(task, $1) IS NULL)
    ORDER BY priority DESC, job_id LIMIT 1)
  SELECT id FROM jobs
  WHERE id = (SELECT job_id FROM next WHERE is_open) AND NOT EXISTS (SELECT FROM runs WHERE agent_id = $1 AND state = 'running')
  FOR NO KEY UPDATE)";

constexpr std::string_view kAdoptJob = R"(
  UPDATE runs SET agent_id = $1 WHERE job_id = $2 AND agent_id IS NULL AND finished_at IS NULL)";

// `state` and `agent_id` are tested again in case another transaction changed the run first. The tests are
// written so that the planner uses no index for them.
constexpr std::string_view kClaimRun = R"(
  WITH claimed AS (
    UPDATE runs SET state = 'running', attempt = attempt + 1, lease_expires_at = now() + $2::interval
    WHERE id = (SELECT next_run($1)) AND gang = 0 AND (state = 'queued' AND agent_id = $1) IS TRUE
      AND NOT EXISTS (SELECT FROM runs WHERE agent_id = $1 AND state = 'running')
    RETURNING id, attempt, task, job_id),
  begun AS (INSERT INTO attempts (run_id, number, agent_id) SELECT id, attempt, $1 FROM claimed)
  SELECT id, attempt, task, (SELECT extract(epoch FROM now() - submitted_at) FROM jobs WHERE id = job_id) FROM claimed)";

constexpr std::string_view kNextToLeadAGang = R"(
  SELECT id FROM runs WHERE id = (SELECT next_run($1)) AND gang <> 0 AND node = 0
    AND NOT EXISTS (SELECT FROM runs WHERE agent_id = $1 AND state = 'running'))";

constexpr std::string_view kHeldNode = R"(
  SELECT id, attempt, task, (SELECT extract(epoch FROM now() - submitted_at) FROM jobs WHERE id = job_id)
  FROM runs WHERE agent_id = $1 AND state = 'running' AND gang <> 0)";

// The run may since have been offered to other agents, so its agent is set again.
constexpr std::string_view kResumeAttempt = R"(
  WITH lost AS (
    SELECT id FROM runs
    WHERE id = $1 AND attempt = $2 AND gang = 0 AND (state = 'queued') IS TRUE
      AND EXISTS (SELECT FROM attempts WHERE (run_id, number, agent_id, reason) = ($1, $2, $3, 'agent-lost'))
      AND NOT EXISTS (SELECT FROM runs WHERE agent_id = $3 AND state = 'running')
    FOR NO KEY UPDATE),
  resumed AS (UPDATE attempts SET finished_at = NULL, reason = '' FROM lost WHERE run_id = lost.id AND number = $2)
  UPDATE runs SET state = 'running', agent_id = $3, lease_expires_at = now() + $4::interval
  FROM lost WHERE runs.id = lost.id RETURNING runs.id, attempt, task, 0, job_id)";

// It commits without waiting for the disk. After a crash of the database, every lease is renewed anyway.
constexpr std::string_view kRenewLease = R"(
  WITH touched AS (
    UPDATE agents SET last_seen_at = now(), online_until = now() + $4::interval, state = coalesce(nullif($5, '')::jsonb, state)
    WHERE id = $1 AND session = $2
    RETURNING (SELECT revoked_at IS NOT NULL FROM credentials WHERE id = $3) AS revoked),
  renewed AS (
    UPDATE runs SET lease_expires_at = now() + $4::interval
    WHERE id = $6 AND is_current(runs, $7, $1) AND EXISTS (SELECT FROM touched WHERE revoked IS NOT TRUE)
    RETURNING NOT cancel_requested AS goes_on, gang > 0 AS in_gang)
  SELECT revoked, goes_on, in_gang, set_config('synchronous_commit', 'off', true) FROM touched LEFT JOIN renewed ON true)";

// A run that is locked is being stored right now, and is skipped.
constexpr std::string_view kExtendLeases = R"(
  WITH extended AS (
    UPDATE agents SET last_seen_at = now(), online_until = now() + $2::interval WHERE id = ANY (ARRAY(
      SELECT id FROM agents WHERE id = ANY ($1::uuid[]) AND online_until BETWEEN now() - $2::interval AND now() + $2::interval * 0.6
      FOR NO KEY UPDATE SKIP LOCKED)))
  UPDATE runs SET lease_expires_at = now() + $2::interval WHERE id = ANY (ARRAY(
    SELECT id FROM runs WHERE agent_id = ANY ($1::uuid[]) AND state = 'running' AND lease_expires_at < now() + $2::interval * 0.6
    FOR NO KEY UPDATE SKIP LOCKED)))";

// For the answer to a statement that touched the session, whose first column says whether it is revoked.
void CheckSession(const pqxx::result& touched) {
  if (touched.empty())
    throw Failed(
        "a newer connection has this agent's identity; was its state folder copied to another machine?");
  if (touched[0][0].as<bool>(false)) throw UnknownCaller("its credential has been revoked");
}

v1::AttemptId ReadAttempt(const pqxx::row_ref& row) {
  v1::AttemptId attempt;
  attempt.set_run_id(row[0].as<std::int64_t>());
  attempt.set_number(row[1].as<int>());
  return attempt;
}

void AdoptOpenJob(Transaction& tx, const AgentId& agent) {
  // If another agent took the job first, nothing changes, and the next open job is tried.
  for (pqxx::result job; !(job = tx.Exec(kLockOpenJob, agent)).empty();) {
    if (tx.Exec(kAdoptJob, agent, job[0][0].as<std::int64_t>()).affected_rows() > 0) return;
  }
}

void AddOwner(Transaction& tx, RunId run, v1::Task& task) {
  if (task.command().setup().empty() && task.contest().a().command().setup().empty()) return;
  const JobId job{tx.Exec("SELECT job_id FROM runs WHERE id = $1", run).one_field().as<std::int64_t>()};
  task.set_owner(OwnerOfJob(tx, job));
  if (!task.has_contest()) return;
  task.mutable_contest()->mutable_a()->set_owner(task.owner());
  task.mutable_contest()->mutable_b()->set_owner(task.owner());
}

Lease ReadLease(Transaction& tx, const pqxx::row_ref& row, const AgentId& agent, const v1::Agent& drains) {
  Lease lease{.attempt = ReadAttempt(row), .waited = Seconds(row[3].as<double>())};
  FromJson(row[2].view(), lease.task);
  UseCommandWorkloadName(lease.task);
  AddOwner(tx, {lease.attempt.run_id()}, lease.task);
  if (lease.task.device().empty() || lease.task.has_contest()) {
    ChooseDevice(GetAgent(tx, agent), lease.task);
    tx.Exec("UPDATE runs SET device = $2 WHERE id = $1", lease.attempt.run_id(), lease.task.device());
  }
  if (lease.task.workload() == kHealth) {
    for (v1::HealthReport& peer : ListPeersHealth(tx, agent))
      *lease.task.mutable_health()->add_peers() = std::move(peer);
  }
  for (const auto& entry : drains.drained()) {
    lease.task.add_drained(entry.first);
    if (!lease.task.has_contest()) continue;
    lease.task.mutable_contest()->mutable_a()->add_drained(entry.first);
    lease.task.mutable_contest()->mutable_b()->add_drained(entry.first);
  }
  return lease;
}

}  // namespace

std::optional<Lease> ClaimRun(Database& database, const Session& session) {
  return Transact(database, [&](Transaction& tx) -> std::optional<Lease> {
    const AgentId& agent = session.agent;
    const pqxx::result touched =
        tx.Exec(kTouchSession, agent, session.number, session.credential, session.lease);
    CheckSession(touched);
    v1::Agent drains;
    FromJson(touched[0][1].view(), drains);
    if (!drains.drained().contains(kHost)) {
      if (touched[0][2].as<bool>(false)) AdoptOpenJob(tx, agent);
      if (const pqxx::result claimed = tx.Exec(kClaimRun, agent, session.lease); !claimed.empty())
        return ReadLease(tx, claimed[0], agent, drains);
      if (const pqxx::result next = tx.Exec(kNextToLeadAGang, agent); !next.empty())
        ClaimGang(tx, {next[0][0].as<std::int64_t>()}, session.lease);
    }
    // Node 0 leases for all of its gang.
    const pqxx::result node = tx.Exec(kHeldNode, agent);
    if (node.empty()) return std::nullopt;
    Lease lease = ReadLease(tx, node[0], agent, drains);
    *lease.task.mutable_rendezvous() = RendezvousOf(tx, {lease.attempt.run_id()});
    return lease;
  });
}

bool RenewLease(Database& database, const Session& session, const std::optional<v1::AttemptId>& held,
                const v1::AgentState* state) {
  const v1::AttemptId attempt = held.value_or(v1::AttemptId());
  const auto renew = [&](Transaction& tx) {
    const pqxx::result touched =
        tx.Exec(kRenewLease, session.agent, session.number, session.credential, session.lease,
                state != nullptr ? ToJson(*state) : "", attempt.run_id(), attempt.number());
    CheckSession(touched);
    return touched[0][1].as<bool>(false) && !(touched[0][2].as<bool>() && FailedPeer(tx, {attempt.run_id()}));
  };
  return Transact(database, renew, Unit::kStatement);
}

bool ResumeAttempt(Database& database, const Session& session, const v1::AttemptId& attempt) {
  return Transact(database, [&](Transaction& tx) {
    CheckSession(tx.Exec(kTouchSession, session.agent, session.number, session.credential, session.lease));
    const pqxx::result resumed =
        tx.Exec(kResumeAttempt, attempt.run_id(), attempt.number(), session.agent, session.lease);
    if (resumed.empty()) return false;
    ReadLease(tx, resumed[0], session.agent, {});  // Records its device again.
    tx.Exec(kAdoptJob, session.agent, resumed[0][4].as<std::int64_t>());
    return true;
  });
}

void ExtendLeases(Database& database, const std::vector<AgentId>& agents, std::chrono::milliseconds lease) {
  if (agents.empty()) return;
  database.Transact([&](Transaction& tx) { tx.Exec(kExtendLeases, agents, lease); });
}

std::optional<v1::AttemptId> CurrentAttempt(Database& database, const AgentId& agent) {
  return Transact(database, [&](Transaction& tx) -> std::optional<v1::AttemptId> {
    const pqxx::result rows =
        tx.Exec("SELECT id, attempt FROM runs WHERE agent_id = $1 AND state = 'running'", agent);
    if (rows.empty()) return std::nullopt;
    return ReadAttempt(rows[0]);
  });
}

}  // namespace regatta::store
