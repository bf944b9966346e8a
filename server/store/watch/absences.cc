#include "server/store/watch/absences.h"

#include <algorithm>

#include "core/types/run_state.h"
#include "core/watch/detector.h"
#include "server/store/database/transaction.h"
#include "server/store/watch/findings.h"

namespace regatta::store {
namespace {

constexpr std::string_view kSeriesOfAgent = R"(
  SELECT series.id, watch, point, metric,
         planned_by = (SELECT md5(spec::text) FROM jobs WHERE id = $3) AND drained = '{}',
         description->'ephemeral' = 'true' OR description->'labels' ? 'battery' OR drained <> '{}'
  FROM series JOIN agents ON agents.id = agent_id
  WHERE (schedule, agent_id) = ($1, $2) AND last_run_id IS NOT NULL AND departed_at IS NULL)";

constexpr std::string_view kSeriesLeftOut = R"(
  SELECT series.id, watch FROM series JOIN agents ON agents.id = agent_id
  WHERE schedule = $1 AND planned_by = (SELECT md5($2::jsonb::text)) AND agent_id NOT IN (SELECT unnest($3::uuid[]))
    AND last_run_id IS NOT NULL AND departed_at IS NULL AND drained = '{}'
    AND NOT EXISTS (SELECT FROM rentals WHERE rentals.agent_id = agents.id)
    AND watch->'absence_reported' IS DISTINCT FROM 'true')";

// Nothing is wrong with a run that somebody cancelled or drained, or with a laptop that is away.
bool CountsAsAbsent(const v1::Run& run, bool is_rerun, bool may_be_away) {
  if (run.state() == v1::RUN_STATE_CANCELLED || run.reason() == reason::kDrained) return false;
  return run.reason() != "missed" || (!is_rerun && !may_be_away);
}

class StoredSeries {
 public:
  explicit StoredSeries(const pqxx::row_ref& row) : id_(row[0].as<std::int64_t>()) {
    FromJson(row[1].view(), watch_);
  }

  // `run` is null if none was planned.
  WatchEvent NoteAbsence(Transaction& tx, const std::string& why, const v1::Run* run = nullptr,
                         bool is_rerun = false) {
    if (watch_.absence_reported()) return WatchEvent::kNone;
    const WatchEvent event =
        ObserveAbsence(watch_, is_rerun, run != nullptr && run->state() != v1::RUN_STATE_SKIPPED);
    tx.Exec(
        "UPDATE series SET watch = $2, since = CASE $3::integer WHEN 1 THEN now() ELSE coalesce(since, "
        "now()) END "
        "WHERE id = $1",
        id_, watch_, watch_.absences());
    if (event == WatchEvent::kConfirmed) AddFailure(tx, id_, {run != nullptr ? run->id() : 0}, why);
    return event;
  }

  void NotePresence(Transaction& tx) {
    if (watch_.absences() == 0) return;
    if (ObservePresence(watch_) == WatchEvent::kRecovered) MarkFailureRecovered(tx, id_);
    tx.Exec("UPDATE series SET watch = $2, since = NULL WHERE id = $1", id_, watch_);
  }

 private:
  std::int64_t id_;
  v1::Watch watch_;
};

}  // namespace

std::set<const v1::Run*> JudgeAbsences(Transaction& tx, const std::string& schedule, const JudgedJob& job,
                                       std::span<const PointRuns> points) {
  std::set<const v1::Run*> to_repeat;
  const pqxx::result rows = tx.Exec(kSeriesOfAgent, schedule, job.agent, job.id);
  for (const auto row : rows) {
    StoredSeries series(row);
    const auto point = std::ranges::find(points, row[2].view(), &PointRuns::name);
    const bool was_planned = row[4].as<bool>(false);
    const bool may_be_away = row[5].as<bool>(false);
    if (point == points.end()) {
      if (was_planned && !job.is_rerun)
        series.NoteAbsence(tx, "the machine's ticks no longer have this point");
    } else if (point->Has(row[3].as<std::string>())) {
      series.NotePresence(tx);
    } else if (const v1::Run& run = point->Example(); CountsAsAbsent(run, job.is_rerun, may_be_away)) {
      if (series.NoteAbsence(tx, point->WhyAbsent(), &run, job.is_rerun) == WatchEvent::kRerun)
        to_repeat.insert(&run);
    }
  }
  return to_repeat;
}

void MarkPlanned(Transaction& tx, const std::string& schedule, const JudgedJob& job,
                 std::span<const PointRuns> points) {
  if (job.is_rerun) return;
  const auto digest =
      tx.Exec("SELECT md5(spec::text) FROM jobs WHERE id = $1", job.id).one_field().as<std::string>();
  for (const PointRuns& point : points) {
    tx.Exec("UPDATE series SET planned_by = $4 WHERE (schedule, agent_id, point) = ($1, $2, $3)", schedule,
            job.agent, point.name, digest);
  }
}

void JudgeAgentsLeftOut(Transaction& tx, const std::string& schedule, const v1::JobSpec& spec,
                        const std::vector<AgentId>& planned, const std::string& why) {
  if (tx.Exec(kSeriesLeftOut, schedule, spec, planned).empty()) return;
  LockFindings(tx);
  const pqxx::result rows = tx.Exec(kSeriesLeftOut, schedule, spec, planned);
  for (const auto row : rows) StoredSeries(row).NoteAbsence(tx, why);
}

}  // namespace regatta::store
