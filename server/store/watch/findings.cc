#include "server/store/watch/findings.h"

#include "base/error.h"
#include "core/metrics/values.h"
#include "core/watch/differences.h"
#include "server/store/database/transaction.h"
#include "server/store/results/runs.h"

namespace regatta::store {
namespace {

constexpr std::string_view kSelectFindings = R"(
  SELECT to_jsonb(findings) || jsonb_build_object('changes', ARRAY(
    SELECT to_jsonb(changes) || jsonb_build_object(
      'machine', name, 'device', device, 'workload', task->'workload', 'params', task->'params', 'metric', metric, 'unit', unit)
    FROM changes JOIN series ON series.id = series_id JOIN runs ON runs.id = after_run_id JOIN agents ON agents.id = runs.agent_id
    WHERE finding_id = findings.id ORDER BY name, task->>'workload', series.id))
  FROM findings WHERE $1::bigint IN (0, id) AND $2 IN ('', state) ORDER BY id DESC LIMIT 1000)";

constexpr std::string_view kFindRelatedFinding = R"(
  SELECT finding_id
  FROM series own, findings JOIN changes ON finding_id = findings.id JOIN runs ON runs.id = after_run_id
  WHERE own.id = $1 AND findings.state = 'open' AND NOT recovered
    AND NOT EXISTS (SELECT FROM changes earlier
                    WHERE (earlier.finding_id, earlier.series_id) = (findings.id, own.id) AND NOT earlier.recovered)
    AND findings.since BETWEEN own.since - interval '36 hours' AND own.since + interval '36 hours'
    AND (runs.agent_id = own.agent_id OR (cause = $2 AND (cause <> '' OR task->>'workload' = $3)))
  ORDER BY runs.agent_id = own.agent_id DESC, finding_id LIMIT 1)";

constexpr std::string_view kAddChange = R"(
  INSERT INTO changes VALUES ($1, $2, $3, $4, $5, $6, $7, $8, false, $9)
  ON CONFLICT (finding_id, series_id) DO UPDATE
  SET cause = excluded.cause, before = excluded.before, after = excluded.after, noise = excluded.noise,
      before_run_id = excluded.before_run_id, after_run_id = excluded.after_run_id, recovered = false,
      failure = $9)";

// Only a series' newest change. An earlier one that is still open was against a baseline of another timing.
constexpr std::string_view kMarkRecovered = R"(
  UPDATE changes SET recovered = true
  WHERE series_id = $1 AND finding_id IN (SELECT id FROM findings WHERE state = 'open')
    AND after_run_id = (SELECT max(after_run_id) FROM changes WHERE series_id = $1 AND failure = '') AND failure = '')";

constexpr std::string_view kMarkFailureRecovered = R"(
  UPDATE changes SET recovered = true
  WHERE series_id = $1 AND failure <> '' AND finding_id IN (SELECT id FROM findings WHERE state = 'open'))";

constexpr std::string_view kCloseRecovered = R"(
  UPDATE findings SET state = 'recovered', closed_at = now()
  WHERE state = 'open' AND NOT EXISTS (SELECT FROM changes WHERE finding_id = findings.id AND NOT recovered))";

// Without those that have started a new baseline since.
constexpr std::string_view kSeriesStillWorse = R"(
  SELECT series.id, watch, after_run_id FROM changes JOIN series ON series.id = series_id
  WHERE finding_id = $1 AND NOT recovered AND watch->>'phase' = 'PHASE_CONFIRMED'
    AND after_run_id = (SELECT max(after_run_id) FROM changes WHERE series_id = series.id AND failure = '') AND failure = '')";

constexpr std::string_view kPresentTiming = R"(
  SELECT coalesce(watch->>'timing', '') FROM changes JOIN series ON series.id = series_id
  WHERE finding_id = $1 AND after_run_id = $2 AND metric = $3 LIMIT 1)";

// Shows why a change can no longer recover, if its series is now timed differently.
void AddPresentTiming(Transaction& tx, std::int64_t finding, const v1::Result& after, v1::Change& change) {
  const std::string then = TimingFor(change.metric(), after);
  const auto now =
      tx.Exec(kPresentTiming, finding, change.after_run_id(), change.metric()).one_field().as<std::string>();
  if (now == then) return;
  v1::Difference& difference = *change.add_differences();
  difference.set_name("timing of later runs");
  difference.set_usual(then);
  difference.set_now(now);
}

// An open finding that the series' change belongs to, or else a new one.
std::int64_t FindingFor(Transaction& tx, std::int64_t series, const std::string& cause,
                        const std::string& workload) {
  pqxx::result finding = tx.Exec(kFindRelatedFinding, series, cause, workload);
  if (finding.empty())
    finding =
        tx.Exec("INSERT INTO findings (since) SELECT since FROM series WHERE id = $1 RETURNING id", series);
  return finding[0][0].as<std::int64_t>();
}

}  // namespace

v1::Finding GetFinding(Transaction& tx, std::int64_t id) {
  auto found =
      id > 0 ? tx.Query<v1::Finding>(kSelectFindings, id, std::string()) : std::vector<v1::Finding>();
  if (found.empty()) throw NotFound("there is no finding {}; `regatta regressions --all` lists them", id);
  return std::move(found[0]);
}

std::vector<v1::Finding> ListFindings(Database& database, bool only_open) {
  return Transact(database, [&](Transaction& tx) {
    return tx.QueryReadable<v1::Finding>(kSelectFindings, 0, std::string(only_open ? "open" : ""));
  });
}

v1::Finding ExplainFinding(Database& database, std::int64_t id) {
  constexpr int kMostExplained = 100;
  return Transact(database, [&](Transaction& tx) {
    v1::Finding finding = GetFinding(tx, id);
    for (int i = 0; i < std::min(finding.changes_size(), kMostExplained); ++i) {
      v1::Change& change = *finding.mutable_changes(i);
      const v1::Result after = GetRun(tx, {change.after_run_id()}).result();
      if (after.metrics().empty() || change.before_run_id() == change.after_run_id()) continue;
      Explain(GetRun(tx, {change.before_run_id()}).result(), after, change);
      if (finding.state() == "open" && !change.recovered()) AddPresentTiming(tx, id, after, change);
    }
    return finding;
  });
}

v1::Finding AcceptFinding(Database& database, std::int64_t id) {
  return Transact(database, [&](Transaction& tx) {
    LockFindings(tx);
    if (const std::string state = GetFinding(tx, id).state(); state != "open")
      throw Invalid("finding {} is already {}", id, state);
    const pqxx::result rows = tx.Exec(kSeriesStillWorse, id);
    for (const auto row : rows) {
      v1::Watch watch;
      FromJson(row[1].view(), watch);
      Accept(watch);
      tx.Exec("UPDATE series SET watch = $2, usual_run_id = $3, since = NULL WHERE id = $1",
              row[0].as<std::int64_t>(), watch, row[2].as<std::int64_t>());
    }
    tx.Exec("UPDATE findings SET state = 'accepted', closed_at = now() WHERE id = $1", id);
    return GetFinding(tx, id);
  });
}

void LockFindings(Transaction& tx) { tx.Exec("SELECT pg_advisory_xact_lock(hashtext('regatta findings'))"); }

void AddChange(Transaction& tx, std::int64_t series, const v1::Watch& watch, const SeriesValue& measured) {
  // The usual run may have been deleted. The baseline's values are in `watch` all the same.
  const RunId usual{tx.Exec("SELECT usual_run_id FROM series WHERE id = $1", series)
                        .one_field()
                        .as<std::int64_t>(measured.run->id())};
  const std::string cause = CauseOf(GetRun(tx, usual).result(), measured.run->result());
  tx.Exec(kAddChange, FindingFor(tx, series, cause, measured.run->task().workload()), series, cause,
          FromLevel(UsualLevel(watch), measured.observation.better),
          FromLevel(NewLevel(watch), measured.observation.better), Noise(watch), usual, measured.run->id(),
          std::string());
}

void AddFailure(Transaction& tx, std::int64_t series, RunId run, const std::string& why) {
  const pqxx::result row = tx.Exec("SELECT last_run_id, metric, unit FROM series WHERE id = $1", series);
  const v1::Run last = GetRun(tx, {row[0][0].as<std::int64_t>()});
  const std::optional<v1::Metric> before =
      MetricIn(last.result().metrics(), row[0][1].as<std::string>(), row[0][2].view());
  tx.Exec(kAddChange, FindingFor(tx, series, "", last.task().workload()), series, std::string(),
          before ? before->value() : 0.0, 0.0, 0.0, last.id(), run.value != 0 ? run.value : last.id(), why);
}

void MarkFailureRecovered(Transaction& tx, std::int64_t series) {
  tx.Exec(kMarkFailureRecovered, series);
  tx.Exec(kCloseRecovered);
}

void MarkRecovered(Transaction& tx, std::int64_t series) {
  tx.Exec(kMarkRecovered, series);
  tx.Exec(kCloseRecovered);
}

}  // namespace regatta::store
