#include "server/store/fleet/agent_lists.h"

#include <absl/strings/match.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/plan/selector.h"
#include "server/store/database/transaction.h"

namespace regatta::store {
namespace {

constexpr std::string_view kListAgents = R"(
  SELECT description || jsonb_build_object(
    'online', online_until > now(),
    'last_seen_at', last_seen_at,
    'state', agents.state,
    'drained', drained,
    'run_id', (SELECT id FROM runs WHERE agent_id = agents.id AND runs.state = 'running')), runtime_set
  FROM agents WHERE departed_at IS NULL ORDER BY name)";

// A rented machine works only for the job that pays for it.
std::string SelectForPlan(std::string_view condition) {
  return fmt::format(R"(
    SELECT description || jsonb_build_object('online', online_until > now(), 'drained', drained), runtime_set
    FROM agents WHERE {} AND NOT EXISTS (SELECT FROM rentals WHERE agent_id = agents.id AND holds_agent) ORDER BY name)",
                     condition);
}

// Written so that no other index applies, and the planner takes the one on labels.
constexpr std::string_view kHasLabels =
    "description->'labels' @> ($1::jsonb->'labels') AND coalesce(departed_at, 'infinity') = 'infinity'";

constexpr std::string_view kRuntimes =
    "SELECT jsonb_build_object('runtimes', runtimes) FROM runtime_sets WHERE name = $1";

constexpr std::string_view kAllRuntimes = R"(
  SELECT jsonb_build_object('runtimes', runtimes)
  FROM runtime_sets JOIN (
    SELECT runtime_set, bool_or(online_until > now()) AS online, min(name) AS first
    FROM agents WHERE departed_at IS NULL GROUP BY runtime_set) used ON runtime_set = name
  ORDER BY online DESC, first)";

// The rows have an agent and the name of its runtimes.
std::vector<v1::Agent> Read(Transaction& tx, const pqxx::result& rows,
                            const std::function<void(v1::Runtime&)>& trim) {
  std::map<std::string, v1::Agent> runtimes;
  std::vector<v1::Agent> agents;
  for (const auto row : rows) {
    const auto [set, is_new] = runtimes.try_emplace(row[1].as<std::string>());
    if (is_new) {
      set->second = tx.Query<v1::Agent>(kRuntimes, set->first).at(0);
      std::ranges::for_each(*set->second.mutable_runtimes(), trim);
    }
    FromJson(row[0].view(), agents.emplace_back());
    agents.back().MergeFrom(set->second);
  }
  return agents;
}

void KeepNamed(const v1::JobSpec& spec, v1::Runtime& runtime) {
  for (v1::Workload& workload : *runtime.mutable_workloads()) {
    if (std::ranges::any_of(spec.benchmarks(), [&](const v1::Benchmark& benchmark) {
          return absl::EqualsIgnoreCase(benchmark.workload(), workload.name());
        }))
      continue;
    workload.clear_summary();
    workload.clear_parameters();
    workload.clear_metrics();
  }
}

}  // namespace

std::vector<v1::Agent> ListAgents(Database& database) {
  return Transact(database, [](Transaction& tx) {
    return Read(tx, tx.Exec(kListAgents), [](v1::Runtime& runtime) { runtime.clear_workloads(); });
  });
}

std::vector<v1::Agent> FleetFor(Database& database, const v1::JobSpec& spec) {
  return Transact(database, [&](Transaction& tx) { return FleetFor(tx, spec); });
}

std::vector<v1::Agent> FleetFor(Transaction& tx, const v1::JobSpec& spec) {
  const auto trim = [&](v1::Runtime& runtime) { KeepNamed(spec, runtime); };
  const Selector selector(spec.selector());
  v1::Agent wanted;
  *wanted.mutable_labels() = selector.RequiredLabels();
  if (!wanted.labels().empty()) {
    std::vector<v1::Agent> agents = Read(tx, tx.Exec(SelectForPlan(kHasLabels), wanted), trim);
    if (std::ranges::any_of(agents, [&](const v1::Agent& agent) { return selector.Matches(agent.labels()); }))
      return agents;
  }
  return Read(tx, tx.Exec(SelectForPlan("departed_at IS NULL")), trim);
}

std::vector<v1::Runtime> ListRuntimes(Database& database) {
  return Transact(database, [](Transaction& tx) {
    std::vector<v1::Runtime> runtimes;
    for (const v1::Agent& set : tx.Query<v1::Agent>(kAllRuntimes))
      runtimes.insert(runtimes.end(), set.runtimes().begin(), set.runtimes().end());
    return runtimes;
  });
}

v1::Agent GetAgent(Transaction& tx, const AgentId& agent) {
  return Read(tx, tx.Exec("SELECT description, runtime_set FROM agents WHERE id = $1", agent),
              [](v1::Runtime&) {})
      .at(0);
}

}  // namespace regatta::store
