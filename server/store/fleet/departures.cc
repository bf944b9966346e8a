#include "server/store/fleet/departures.h"

#include "base/error.h"
#include "server/store/database/transaction.h"

namespace regatta::store {
namespace {

constexpr std::string_view kDepart = R"(
  WITH revoked AS (UPDATE credentials SET revoked_at = now() WHERE agent_id = $1 AND revoked_at IS NULL)
  UPDATE agents SET departed_at = now(), online_until = '-infinity' WHERE id = $1)";

constexpr std::string_view kDepartSilent = R"(
  UPDATE agents SET departed_at = now()
  WHERE departed_at IS NULL AND description @> '{"ephemeral": true}' AND last_seen_at < now() - $1::interval)";

constexpr std::string_view kReopen = R"(
  UPDATE runs SET agent_id = NULL, device = task->>'device'
  WHERE (state = 'queued') IS TRUE AND id = ANY (ARRAY(
    SELECT unnest(ARRAY(SELECT id FROM runs WHERE (job_id, agent_id) = (job_candidates.job_id, agents.id) AND finished_at IS NULL))
    FROM agents JOIN job_candidates ON agent_id = agents.id WHERE departed_at > now() - interval '7 days')))";

// The runs of a rented machine wait for its retry, and are its rental's to fail.
constexpr std::string_view kFailStranded = R"(
  WITH gone AS (
    SELECT id FROM agents
    WHERE departed_at > now() - interval '7 days' AND NOT EXISTS (SELECT FROM rentals WHERE agent_id = agents.id AND holds_agent)),
  own AS (
    SELECT queued.* FROM gone, LATERAL (SELECT id, job_id, gang FROM runs WHERE state = 'queued' AND agent_id = gone.id OFFSET 0) queued),
  unwanted AS (
    SELECT job_id FROM (SELECT DISTINCT job_id FROM job_candidates WHERE agent_id IN (SELECT id FROM gone)) open
    WHERE NOT EXISTS (
      SELECT FROM job_candidates JOIN agents ON agents.id = agent_id WHERE job_id = open.job_id AND departed_at IS NULL))
  UPDATE runs SET state = 'failed', reason = 'agent-departed', message = 'its agent has left the fleet', finished_at = now()
  WHERE (state = 'queued') IS TRUE AND id = ANY (ARRAY(
    SELECT id FROM own
    UNION SELECT runs.id FROM own JOIN runs USING (job_id, gang) WHERE runs.gang > 0
    UNION SELECT id FROM runs WHERE job_id = ANY (ARRAY(TABLE unwanted)) AND agent_id IS NULL AND finished_at IS NULL)))";

}  // namespace

void Depart(Database& database, const AgentId& agent) {
  database.Transact([&](Transaction& tx) { tx.Exec(kDepart, agent); });
}

void RemoveAgent(Database& database, const std::string& name) {
  database.Transact([&](Transaction& tx) {
    const pqxx::result found =
        tx.Exec("SELECT id FROM agents WHERE lower(name) = lower($1) AND departed_at IS NULL", name);
    if (found.empty()) throw NotFound("there is no agent '{}'; `regatta agents` lists them", name);
    tx.Exec(kDepart, found[0][0].as<std::string>());
    tx.Notify();
  });
}

void SweepDepartures(Database& database, std::chrono::milliseconds patience) {
  database.Transact([&](Transaction& tx) {
    tx.Exec(kDepartSilent, patience);
    tx.Exec(kReopen);
    tx.Exec(kFailStranded);
  });
}

}  // namespace regatta::store
