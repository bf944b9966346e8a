#include "server/store/watch/announcements.h"

#include "core/health/checks.h"
#include "server/store/database/transaction.h"
#include "server/store/results/runs.h"
#include "server/store/watch/findings.h"
#include "server/store/webhooks/outbox.h"

namespace regatta::store {
namespace {

constexpr std::string_view kTakeChangedFindings = R"(
  UPDATE findings SET announced = findings.state
  FROM (SELECT id, announced FROM findings WHERE announced <> state FOR NO KEY UPDATE SKIP LOCKED) was
  WHERE findings.id = was.id RETURNING findings.id, was.announced = '', state = 'recovered')";

// A job may wait for hours for a machine that is away, so a failure waits only ten minutes for the job's end.
constexpr std::string_view kTakeEndedJobs = R"(
  UPDATE jobs SET may_fail = false WHERE id = ANY (ARRAY(
    SELECT id FROM jobs WHERE may_fail AND coalesce(
      (SELECT true FROM runs WHERE upper(state) = 'FAILED' AND reason <> '' AND job_id = jobs.id
                               AND finished_at < now() - interval '10 minutes' LIMIT 1),
      (SELECT false FROM runs WHERE job_id = jobs.id AND finished_at IS NULL LIMIT 1), true)
    FOR NO KEY UPDATE SKIP LOCKED))
  RETURNING id, schedule, job_state(id) = 'skipped')";

constexpr std::string_view kRunsInState =
    "SELECT id FROM runs WHERE upper(state) = $2 AND reason <> '' AND job_id = $1 ORDER BY id + 0";

constexpr std::string_view kFailedHealthChecks =
    "SELECT id FROM runs WHERE job_id = $1 AND result #>> '{health,verdict}' = 'fail' ORDER BY id + 0";

constexpr std::string_view kTakeLostAgents = R"(
  WITH lost AS (
    UPDATE agents SET announced_session = session WHERE id = ANY (ARRAY(
      SELECT id FROM agents WHERE departed_at IS NULL AND announced_session <> session AND last_seen_at < now() - $1::interval
      FOR NO KEY UPDATE SKIP LOCKED))
    RETURNING name, description, drained)
  SELECT name FROM lost
  WHERE (description->'ephemeral' = 'true' OR description->'labels' ? 'battery' OR drained ? 'host') IS NOT TRUE ORDER BY name)";

// A job has failed if one of its runs or health checks has, or if none of its runs ran.
void AnnounceIfFailed(Transaction& tx, std::int64_t job, const std::string& schedule, bool nothing_ran) {
  constexpr std::size_t kRunsListed = 20;
  std::vector<std::int64_t> ids =
      ReadIds(tx.Exec(kRunsInState, job, std::string(nothing_ran ? "SKIPPED" : "FAILED")));
  for (const std::int64_t id : ReadIds(tx.Exec(kFailedHealthChecks, job))) ids.push_back(id);
  if (ids.empty()) return;
  std::vector<v1::Run> runs;
  for (std::size_t i = 0; i < std::min(ids.size(), kRunsListed); ++i) runs.push_back(GetRun(tx, {ids[i]}));
  for (v1::Run& run : runs) {
    if (!run.result().has_health()) continue;
    run.set_state(v1::RUN_STATE_FAILED);
    run.set_reason("unhealthy");
    run.set_message(SummarizeHealth(run.result().health()));
  }
  Enqueue(tx, NotifyOfFailedJob(schedule, job, runs, ids.size()));
}

}  // namespace

void AnnounceResults(Database& database) {
  database.Transact([](Transaction& tx) {
    const pqxx::result jobs = tx.Exec(kTakeEndedJobs);
    for (const auto job : jobs) {
      tx.Try("announce a failed job", [&] {
        AnnounceIfFailed(tx, job[0].as<std::int64_t>(), job[1].as<std::string>(), job[2].as<bool>());
      });
    }
    const pqxx::result findings = tx.Exec(kTakeChangedFindings);
    for (const auto row : findings) {
      tx.Try("announce a finding", [&] {
        const v1::Finding finding = GetFinding(tx, row[0].as<std::int64_t>());
        if (row[1].as<bool>()) Enqueue(tx, NotifyOfFinding(finding, /*recovered=*/false));
        if (row[2].as<bool>()) Enqueue(tx, NotifyOfFinding(finding, /*recovered=*/true));
      });
    }
  });
}

void AnnounceLostAgents(Database& database, std::chrono::milliseconds silence) {
  database.Transact([&](Transaction& tx) {
    std::vector<std::string> names;
    const pqxx::result rows = tx.Exec(kTakeLostAgents, silence);
    for (const auto row : rows) names.push_back(row[0].as<std::string>());
    if (!names.empty()) Enqueue(tx, NotifyOfLostAgents(names));
  });
}

}  // namespace regatta::store
