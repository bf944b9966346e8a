#include "server/store/watch/schedules.h"

#include "base/error.h"
#include "core/schedule/cron.h"
#include "core/watch/detector.h"
#include "server/store/database/transaction.h"

namespace regatta::store {
namespace {

constexpr std::string_view kSetSchedule = R"(
  INSERT INTO schedules AS old (name, definition, owner, next_at, credential_id)
  VALUES ($1, $2, $3, to_timestamp($4), nullif($6::bigint, 0))
  ON CONFLICT (name) DO UPDATE
  SET definition = excluded.definition, owner = excluded.owner, credential_id = excluded.credential_id,
      next_at = CASE WHEN old.next_at IS NULL OR (old.definition->'cron', old.definition->'zone') =
                                                 (excluded.definition->'cron', excluded.definition->'zone')
                     THEN old.next_at ELSE excluded.next_at END
  WHERE $5 = 1)";

constexpr std::string_view kListSchedules = R"(
  SELECT jsonb_build_object(
    'schedule', definition, 'owner', owner, 'paused', next_at IS NULL, 'next_at', next_at,
    'ticks', ARRAY(SELECT to_jsonb(ticks) FROM ticks WHERE schedule = name ORDER BY at DESC LIMIT 10),
    'series_watched', coalesce(watched, 0), 'series_learning', coalesce(known - watched, 0),
    'unwatched', ARRAY(
      SELECT jsonb_build_object('machine', agents.name, 'device', device, 'workload', task->'workload', 'params', task->'params', 'why', why)
      FROM unwatched JOIN runs ON runs.id = run_id JOIN agents ON agents.id = unwatched.agent_id
      WHERE schedule = $1 AND departed_at IS NULL ORDER BY agents.name, run_id, why LIMIT 100))
  FROM schedules LEFT JOIN (
    SELECT schedule AS name, count(*) AS known, count(*) FILTER (WHERE jsonb_array_length(watch->'baseline') >= $2) AS watched
    FROM series WHERE $1 IN ('', schedule) GROUP BY schedule) counts USING (name)
  WHERE $1 IN ('', name) ORDER BY name)";

Error NoSuchSchedule(const std::string& name) {
  return NotFound("there is no schedule '{}'; `regatta schedule list` lists them", name);
}

std::int64_t NextTick(Transaction& tx, const v1::Schedule& schedule) {
  return absl::ToUnixSeconds(Cron(schedule.cron(), schedule.zone()).Next(tx.Now()));
}

// Returns whether there was one.
bool Remove(Transaction& tx, const std::string& name) {
  tx.Exec("DELETE FROM unwatched WHERE schedule = $1", name);
  return tx.Exec("DELETE FROM schedules WHERE name = $1", name).affected_rows() > 0;
}

}  // namespace

void SetSchedules(Database& database, std::span<const v1::Schedule> schedules, const v1::Credential& owner,
                  bool replace, std::span<const std::string> to_remove) {
  database.Transact([&](Transaction& tx) {
    for (const std::string& name : to_remove) Remove(tx, name);
    for (const v1::Schedule& schedule : schedules) {
      if (tx.Exec(kSetSchedule, schedule.name(), schedule, owner.name(), NextTick(tx, schedule),
                  replace ? 1 : 0, owner.id())
              .affected_rows() == 0)
        throw Invalid("there already is a schedule '{}'; --replace changes it", schedule.name());
    }
  });
}

std::vector<v1::ScheduleState> ListSchedules(Database& database, const std::string& name) {
  auto found = Transact(database, [&](Transaction& tx) {
    return tx.QueryReadable<v1::ScheduleState>(kListSchedules, name, kFewestInBaseline);
  });
  if (found.empty() && !name.empty()) throw NoSuchSchedule(name);
  return found;
}

void PauseSchedule(Database& database, const std::string& name, bool paused) {
  database.Transact([&](Transaction& tx) {
    tx.Exec(
        "UPDATE schedules SET next_at = CASE WHEN $2 = 0 THEN coalesce(next_at, to_timestamp($3)) END WHERE "
        "name = $1",
        name, paused ? 1 : 0, NextTick(tx, LockSchedule(tx, name)));
  });
}

void RemoveSchedule(Database& database, const std::string& name) {
  database.Transact([&](Transaction& tx) {
    if (!Remove(tx, name)) throw NoSuchSchedule(name);
  });
}

v1::Schedule LockSchedule(Transaction& tx, const std::string& name) {
  const auto found =
      tx.Query<v1::Schedule>("SELECT definition FROM schedules WHERE name = $1 FOR NO KEY UPDATE", name);
  if (found.empty()) throw NoSuchSchedule(name);
  return found[0];
}

}  // namespace regatta::store
