#pragma once

#include "server/store/database/migrate.h"
#include "server/store/fleet/agent_lists.h"
#include "server/store/fleet/agents.h"
#include "server/store/jobs/jobs.h"
#include "server/store/jobs/leases.h"
#include "server/store/jobs/settlements.h"
#include "server/store/results/runs.h"
#include "system/uuid.h"
#include "tests/server/database_fixture.h"
#include "tests/support/messages.h"

namespace regatta::store {

inline constexpr std::chrono::minutes kLease{10};

inline v1::Outcome Success(double value, const std::string& unit = "") {
  auto outcome =
      FromText<v1::Outcome>("state: RUN_STATE_SUCCEEDED steps { seconds: [0.5, 5e-324] work: [1, 2] }");
  (*outcome.mutable_result()->mutable_metrics())["throughput"].set_value(value);
  outcome.mutable_result()->mutable_metrics()->at("throughput").set_unit(unit);
  return outcome;
}

// A migrated database with the agent `a`.
class FleetTest : public DatabaseTest {
 protected:
  FleetTest() {
    Migrate(database);
    a = Join("a");
    ExpireLeases(database, kLease);
  }

  Session Join(const std::string& name, const std::string& id = RandomUuid()) {
    v1::Agent agent = ExampleAgent(name);
    agent.set_id(id);
    return OpenSession(database, agent, server_id, kLease);
  }

  JobId Submit(const std::string& options = "", int repeat = 1) {
    auto spec = FromText<v1::JobSpec>(options + " benchmarks { workload: 'gemm' }");
    spec.mutable_benchmarks(0)->set_repeat(repeat);
    return *CreateJob(database, spec, "", PlanJob(spec, FleetFor(database, spec)));
  }

  v1::AttemptId Claim(const Session& session) { return ClaimRun(database, session).value().attempt; }
  v1::Run FirstRun(JobId job) { return ListRuns(database, job, {}, 1).at(0); }

  std::size_t LetLeasesRunOut() {
    Sql("UPDATE runs SET lease_expires_at = now() WHERE state = 'running'");
    return ExpireLeases(database, kLease).size();
  }

  std::string server_id = RandomUuid();
  Session a;
};

}  // namespace regatta::store
