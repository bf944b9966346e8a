#include "server/store/jobs/gangs.h"

#include <fmt/format.h>

#include "server/store/database/transaction.h"

namespace regatta::store {
namespace {

std::string WithGang(std::string_view sql) {
  return fmt::format(R"(
    WITH nodes AS (
      SELECT peer.* FROM runs JOIN runs peer USING (job_id, gang) WHERE runs.id = $1 AND peer.gang > 0) {})",
                     sql);
}

constexpr std::string_view kLockAgents =
    "SELECT FROM agents WHERE id IN (SELECT agent_id FROM nodes) ORDER BY id FOR NO KEY UPDATE";

constexpr std::string_view kLockRuns =
    "SELECT FROM runs WHERE id IN (SELECT id FROM nodes) ORDER BY id FOR NO KEY UPDATE";

constexpr std::string_view kClaimAll = R"(,
  claimed AS (
    UPDATE runs SET state = 'running', attempt = attempt + 1, lease_expires_at = now() + $2::interval
    WHERE id IN (SELECT id FROM nodes) AND NOT EXISTS (
      SELECT FROM nodes
      WHERE id IS DISTINCT FROM next_run(agent_id)
         OR EXISTS (SELECT FROM runs held WHERE held.agent_id = nodes.agent_id AND held.state = 'running'))
    RETURNING id, attempt, agent_id)
  INSERT INTO attempts (run_id, number, agent_id) SELECT * FROM claimed)";

constexpr std::string_view kAddresses = R"(
  SELECT nodes.id, coalesce(description->>'peer_address', '') FROM nodes JOIN agents ON agents.id = agent_id ORDER BY node)";

constexpr std::string_view kFailedPeer = R"(
  SELECT name FROM nodes JOIN agents ON agents.id = agent_id
  WHERE nodes.state IN ('failed', 'skipped') ORDER BY finished_at LIMIT 1)";

}  // namespace

void ClaimGang(Transaction& tx, RunId run, std::chrono::milliseconds lease) {
  tx.Exec(WithGang(kLockAgents), run);
  tx.Exec(WithGang(kLockRuns), run);
  if (tx.Exec(WithGang(kClaimAll), run, lease).affected_rows() > 0) tx.Notify();
}

v1::Rendezvous RendezvousOf(Transaction& tx, RunId run) {
  // A port of its own for each gang, since the last one's may still be closing.
  constexpr int kFirstPort = 29'500;
  constexpr int kPorts = 500;
  const pqxx::result nodes = tx.Exec(WithGang(kAddresses), run);
  v1::Rendezvous rendezvous;
  rendezvous.set_host(nodes[0][1].view());
  rendezvous.set_port(kFirstPort + static_cast<int>(nodes[0][0].as<std::int64_t>() % kPorts));
  for (int node = 0; node < nodes.size(); ++node) {
    if (nodes[node][0].as<std::int64_t>() == run.value) rendezvous.set_node(node);
  }
  for (int node = 0; node < nodes.size(); ++node) {
    if (node != rendezvous.node() && nodes[node][1].view() == nodes[rendezvous.node()][1].view())
      rendezvous.set_shares_host(true);
  }
  return rendezvous;
}

std::optional<std::string> FailedPeer(Transaction& tx, RunId run) {
  const pqxx::result rows = tx.Exec(WithGang(kFailedPeer), run);
  return rows.empty() ? std::nullopt : std::optional(rows[0][0].as<std::string>());
}

std::vector<AgentId> AgentsOfGang(Transaction& tx, RunId run) {
  const pqxx::result rows = tx.Exec(WithGang("SELECT agent_id FROM nodes ORDER BY node"), run);
  std::vector<AgentId> agents;
  for (const auto row : rows) agents.push_back({row[0].as<std::string>()});
  return agents;
}

}  // namespace regatta::store
