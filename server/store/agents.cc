#include "server/store/agents.h"

#include "core/devices.h"
#include "core/error.h"
#include "server/store/transaction.h"

namespace regatta::store {
namespace {

constexpr std::string_view kOpenSession = R"(
  INSERT INTO agents (id, name, description, online_until) VALUES ($1, $2, $3, now() + $4::interval)
  ON CONFLICT (id) DO UPDATE
  SET name = excluded.name, description = excluded.description, session = agents.session + 1,
      departed_at = NULL, state = '{}', last_seen_at = now(), online_until = excluded.online_until
  RETURNING session)";

constexpr std::string_view kUpdateRuntimes = R"(
  UPDATE agents SET description = jsonb_set(description, '{runtimes}', $3::jsonb->'runtimes')
  WHERE id = $1 AND session = $2)";

constexpr std::string_view kCloseSession = R"(
  UPDATE agents SET online_until = '-infinity' WHERE id = $1 AND session = $2)";

constexpr std::string_view kTouchSession = R"(
  UPDATE agents SET last_seen_at = now(), online_until = now() + $3::interval WHERE id = $1 AND session = $2
  RETURNING EXISTS (SELECT FROM credentials WHERE id = $4 AND revoked_at IS NOT NULL))";

constexpr std::string_view kListAgents = R"(
  SELECT description || jsonb_build_object(
    'online', online_until > now(),
    'last_seen_at', last_seen_at,
    'state', agents.state,
    'drained', drained,
    'run_id', (SELECT id FROM runs WHERE agent_id = agents.id AND runs.state = 'running'))
  FROM agents WHERE departed_at IS NULL ORDER BY name)";

constexpr std::string_view kAgentsToWake = R"(
  SELECT agents.id
  FROM agents LEFT JOIN runs held ON held.agent_id = agents.id AND held.state = 'running'
  WHERE online_until > now() AND CASE
    WHEN held.id IS NOT NULL THEN held.cancel_requested OR held.gang > 0
    WHEN drained ? 'host' THEN false
    ELSE EXISTS (SELECT FROM runs WHERE agent_id = agents.id AND state = 'queued')
      OR agents.id IN (SELECT agent_id FROM job_candidates
                       WHERE job_id IN (SELECT job_id FROM runs WHERE agent_id IS NULL AND state = 'queued'))
    END
  UNION SELECT agent_id FROM credentials WHERE revoked_at > now() - interval '10 seconds' AND agent_id IS NOT NULL)";

}  // namespace

Session OpenSession(Database& database, const v1::Agent& agent, std::chrono::milliseconds lease) {
  try {
    return Transact(database, [&](Transaction& tx) {
      const auto number =
          tx.Exec(kOpenSession, agent.id(), agent.name(), agent, lease).one_field().as<std::int64_t>();
      return Session{.agent = {agent.id()}, .number = number, .lease = lease};
    });
  } catch (const pqxx::unique_violation&) {
    throw Invalid(
        "another agent already has the name '{}'; choose a different --name, or have an admin free it with "
        "`regatta agents remove`",
        agent.name());
  }
}

void UpdateRuntimes(Database& database, const Session& session, const v1::Agent& agent) {
  database.Transact([&](Transaction& tx) { tx.Exec(kUpdateRuntimes, session.agent, session.number, agent); });
}

void SetState(Database& database, const Session& session, const v1::AgentState& state) {
  database.Transact([&](Transaction& tx) {
    tx.Exec("SET LOCAL synchronous_commit = off");  // The next heartbeat replaces it anyway.
    tx.Exec("UPDATE agents SET state = $3 WHERE id = $1 AND session = $2", session.agent, session.number,
            state);
  });
}

void CloseSession(Database& database, const Session& session) {
  database.Transact([&](Transaction& tx) { tx.Exec(kCloseSession, session.agent, session.number); });
}

void TouchSession(Transaction& tx, const Session& session) {
  const pqxx::result revoked =
      tx.Exec(kTouchSession, session.agent, session.number, session.lease, session.credential);
  if (!revoked.empty() && revoked[0][0].as<bool>()) throw UnknownCaller("its credential has been revoked");
  if (revoked.empty()) {
    throw Failed(
        "a newer connection has this agent's identity; was its state folder copied to another machine?");
  }
}

std::vector<v1::Agent> ListAgents(Database& database) {
  return Transact(database, [](Transaction& tx) { return ListAgents(tx); });
}

std::vector<v1::Agent> ListAgents(Transaction& tx) { return tx.Query<v1::Agent>(kListAgents); }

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
    tx.Notify();
  });
}

std::vector<AgentId> AgentsToWake(Database& database) {
  return Transact(database, [](Transaction& tx) {
    const pqxx::result rows = tx.Exec(kAgentsToWake);
    std::vector<AgentId> agents;
    for (const auto row : rows) agents.push_back({row[0].as<std::string>()});
    return agents;
  });
}

}  // namespace regatta::store
