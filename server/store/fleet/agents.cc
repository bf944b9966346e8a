#include "server/store/fleet/agents.h"

#include "base/digest.h"
#include "base/error.h"
#include "core/plan/devices.h"
#include "server/store/database/transaction.h"

namespace regatta::store {
namespace {

// Of two installations with one identity, the one that has been running for longer keeps it.
constexpr std::string_view kOpenSession = R"(
  INSERT INTO agents (id, name, description, runtime_set, server, online_until, installation, running_since)
  VALUES ($1, $2, $3::jsonb - 'runtimes', $4, $5, now() + $6::interval, $7, now() - $8::interval)
  ON CONFLICT (id) DO UPDATE
  SET name = excluded.name, description = excluded.description, runtime_set = excluded.runtime_set,
      server = excluded.server, session = agents.session + 1, departed_at = NULL, state = '{}', last_seen_at = now(),
      online_until = excluded.online_until, installation = $7, running_since = excluded.running_since
  WHERE agents.online_until <= now() OR agents.installation IN ('', $7) OR $7 = '' OR excluded.running_since < agents.running_since
  RETURNING session)";

constexpr std::string_view kAddRuntimes =
    "INSERT INTO runtime_sets VALUES ($1, $2::jsonb->'runtimes') ON CONFLICT DO NOTHING";

constexpr std::string_view kCloseSession = R"(
  UPDATE agents SET online_until = '-infinity' WHERE id = $1 AND session = $2)";

// For a job that any agent may take, only a few candidates are woken, since only one will get it.
constexpr std::string_view kAgentsToWake = R"(
  WITH own AS MATERIALIZED (
    SELECT id, drained ? 'host' AS drained, holding_back,
           (SELECT cancel_requested OR gang > 0 FROM runs WHERE agent_id = agents.id AND runs.state = 'running') AS to_check
    FROM agents WHERE server = $1 AND online_until > now())
  SELECT id FROM own WHERE coalesce(
    to_check, NOT drained AND (SELECT true FROM runs WHERE agent_id = own.id AND state = 'queued' LIMIT 1))
  UNION SELECT agent_id FROM (
    SELECT agent_id, row_number() OVER (PARTITION BY job_id ORDER BY random()) AS place FROM job_candidates
    WHERE agent_id IN (SELECT id FROM own WHERE to_check IS NULL AND holding_back IS NULL)
      AND (SELECT true FROM runs WHERE job_id = job_candidates.job_id AND agent_id IS NULL AND finished_at IS NULL LIMIT 1)
  ) candidates WHERE place <= 4
  UNION SELECT agent_id FROM credentials WHERE revoked_at > now() - interval '10 seconds' AND agent_id IS NOT NULL)";

// Returns their name.
std::string StoreRuntimes(Transaction& tx, const v1::Agent& agent) {
  v1::Agent set;
  *set.mutable_runtimes() = agent.runtimes();
  std::string name = Sha256(set.SerializeAsString());
  if (tx.Exec("SELECT FROM runtime_sets WHERE name = $1", name).empty()) tx.Exec(kAddRuntimes, name, set);
  return name;
}

}  // namespace

Session OpenSession(Database& database, const v1::Agent& agent, const std::string& server,
                    std::chrono::milliseconds lease, const AgentProcess& process) {
  v1::Agent machine = agent;
  machine.clear_runtimes();
  try {
    return Transact(database, [&](Transaction& tx) {
      const pqxx::result opened =
          tx.Exec(kOpenSession, agent.id(), agent.name(), machine, StoreRuntimes(tx, agent), server, lease,
                  process.installation, std::chrono::ceil<std::chrono::milliseconds>(process.uptime));
      if (opened.empty()) {
        // After a reboot, the agent's own old session looks alive for up to a lease, so it may try again.
        throw Error(process.uptime > 2 * lease ? Error::Kind::kInvalid : Error::Kind::kUnavailable,
                    "another agent with this identity is connected. If this state folder was copied, as by a "
                    "disk image, delete `identity` and `credential` in it and join again");
      }
      return Session{.agent = {agent.id()}, .number = opened[0][0].as<std::int64_t>(), .lease = lease};
    });
  } catch (const pqxx::unique_violation&) {
    throw Invalid(
        "another agent already has the name '{}'; choose a different --name, or have an admin free it with "
        "`regatta agents remove`",
        agent.name());
  }
}

void UpdateRuntimes(Database& database, const Session& session, const v1::Agent& agent) {
  database.Transact([&](Transaction& tx) {
    tx.Exec("UPDATE agents SET runtime_set = $3 WHERE id = $1 AND session = $2", session.agent,
            session.number, StoreRuntimes(tx, agent));
  });
}

void CloseSession(Database& database, const Session& session) {
  database.Transact([&](Transaction& tx) { tx.Exec(kCloseSession, session.agent, session.number); },
                    Unit::kStatement);
}

void SetDrained(Database& database, const std::string& name, const std::string& device,
                const std::optional<std::string>& reason) {
  database.Transact([&](Transaction& tx) {
    const auto found = tx.Query<v1::Agent>(
        "SELECT description FROM agents WHERE lower(name) = lower($1) AND departed_at IS NULL", name);
    if (found.empty()) throw NotFound("there is no agent '{}'; `regatta agents` lists them", name);
    if (reason && !device.empty() && std::ranges::count(found[0].devices(), device, &v1::Device::name) == 0)
      throw NotFound("{} has no device {}; `regatta top` lists them", name, device);
    if (reason) {
      tx.Exec("UPDATE agents SET drained = drained || jsonb_build_object($2::text, $3::text) WHERE id = $1",
              found[0].id(), device.empty() ? kHost : device, *reason);
    } else {
      tx.Exec("UPDATE agents SET drained = CASE $2 WHEN '' THEN '{}' ELSE drained - $2 END WHERE id = $1",
              found[0].id(), device);
    }
    tx.Notify({found[0].id()});
  });
}

std::vector<AgentId> AgentsToWake(Database& database, const std::string& server) {
  return Transact(database, [&](Transaction& tx) {
    const pqxx::result rows = tx.Exec(kAgentsToWake, server);
    std::vector<AgentId> agents;
    for (const auto row : rows) agents.push_back({row[0].as<std::string>()});
    return agents;
  });
}

}  // namespace regatta::store
