// A database that was in use at any earlier schema version opens whole.

#include <fmt/format.h>

#include <array>

#include "server/store/database/migrate.h"
#include "server/store/fleet/agent_lists.h"
#include "server/store/fleet/agents.h"
#include "server/store/jobs/jobs.h"
#include "server/store/jobs/leases.h"
#include "server/store/jobs/settlements.h"
#include "server/store/results/runs.h"
#include "tests/server/fleet_fixture.h"

namespace regatta::store {
namespace {

constexpr const char* kAgent = "00000000-0000-0000-0000-000000000001";

// What each version could store that the one before could not. A new migration adds the entry of the last.
constexpr std::array kRows = {
    R"(INSERT INTO agents (id, name, description, online_until) VALUES ('00000000-0000-0000-0000-000000000001', 'old',
         '{"id": "00000000-0000-0000-0000-000000000001", "name": "old",
           "labels": {"name": "old"}, "runtimes": [{"devices": ["cpu"], "workloads": [{"name": "gemm"}]}]}', now());
       INSERT INTO jobs (spec) VALUES ('{"benchmarks": [{"workload": "gemm", "repeat": 3}]}');
       INSERT INTO runs (job_id, agent_id, task, device, repeat, priority, state, attempt, lease_expires_at, result, finished_at)
       SELECT 1, id, '{"workload": "gemm", "device": "cpu", "params": {"n": "64"}}', 'cpu', repeat, 0, run.state, attempt, lease, result::jsonb, finished
       FROM agents, (VALUES (1, 'succeeded', 1, NULL, '{"metrics": {"throughput": {"value": 42}}}', now()),
                            (2, 'running', 1, now(), NULL, NULL),
                            (3, 'queued', 0, NULL, NULL, NULL)) run (repeat, state, attempt, lease, result, finished);
       INSERT INTO attempts (run_id, number, agent_id, finished_at) SELECT id, 1, agent_id, finished_at FROM runs WHERE attempt = 1;
       INSERT INTO log_chunks VALUES (1, 1, 0, '\x00ff');
       INSERT INTO run_steps VALUES (1, '');
       INSERT INTO latest_results SELECT agent_id, 'cpu', 'gemm', '', id FROM runs WHERE id = 1;
       INSERT INTO job_candidates SELECT 1, id FROM agents)",
    R"(INSERT INTO prices VALUES ('old', 'spot', '2026-01-05', 1.5, 'a bill');
       INSERT INTO jobs (spec, import_hash) VALUES ('{}', '\x01');
       INSERT INTO runs (job_id, task, device, repeat, priority, state, result, finished_at, imported)
       VALUES (2, '{"workload": "w"}', '', 1, 0, 'succeeded', '{}', now(), '{"machine": "far"}'))",
    R"(UPDATE agents SET state = '{"holding_back": ""}';
       INSERT INTO run_telemetry VALUES (1, now(), now(), '{}', 0);
       INSERT INTO telemetry_chunks VALUES (1, 'cpu', 'power', 'W', '{0, 1}', '{5, 6}'))",
    R"(UPDATE attempts SET spend = 0.25 WHERE run_id = 1;
       INSERT INTO blobs VALUES (encode(sha256('a'), 'hex'), 'a');
       INSERT INTO upload_blobs SELECT name, name FROM blobs)",
    R"(INSERT INTO credentials (name, role, may_run_code, secret_hash, uses_left) VALUES ('owner', 'admin', true, 'ab', 1);
       INSERT INTO audit (actor, credential_id, peer, action, detail) VALUES ('owner', 1, '', 'submit', 'job 1');
       INSERT INTO authority (certificate, private_key) VALUES ('certificate', 'key'))",
    R"(INSERT INTO schedules VALUES ('nightly', '{"cron": "@daily"}', 'owner', now());
       INSERT INTO ticks VALUES ('nightly', now(), 'fired', 1, 0, '');
       INSERT INTO series (agent_id, point, metric, unit, schedule) SELECT id, 'gemm', 'throughput', '', 'nightly' FROM agents;
       INSERT INTO findings (since) VALUES (now());
       INSERT INTO changes VALUES (1, 1, '', 42, 21, 0.01, 1, 1))",
    "",  // Only views.
    R"(UPDATE agents SET server = gen_random_uuid();
       INSERT INTO runtime_sets VALUES ('unused', '[]'))",
    "INSERT INTO units VALUES ('fortnight', 's', 1209600, 'lower')",
    "INSERT INTO import_parts VALUES (gen_random_uuid(), 0, now(), '')",
    "",  // Only a view and functions.
    R"(UPDATE jobs SET job_name = 'first', tags = '{"branch": "main"}' WHERE id = 1)",
    "INSERT INTO sign_ins VALUES ('hash', 1, false, now())",
    "INSERT INTO latest_health SELECT id, 'alike', '{}', '{}', now() FROM agents",
};

class UpgradeTest : public DatabaseTest, public testing::WithParamInterface<std::size_t> {
 protected:
  // Every row of every table, as JSON, without the agents' runtimes, which have moved.
  static void Snapshot(const std::string& name) {
    Sql(fmt::format(R"(
      CREATE TABLE snapshot_{0} (source text, stored jsonb);
      DO $$ DECLARE each_table text; BEGIN
        FOR each_table IN SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename NOT LIKE 'snapshot%' LOOP
          EXECUTE format('INSERT INTO snapshot_{0} SELECT %L, to_jsonb(t) #- %L FROM %I t', each_table, '{{description,runtimes}}', each_table);
        END LOOP;
      END $$)",
                    name));
  }
};

TEST_P(UpgradeTest, KeepsEveryRowAndTheWorkGoesOn) {
  for (std::size_t version = 1; version <= GetParam(); ++version) {
    Migrate(database, Migrations().first(version));
    Sql(kRows.at(version - 1));
  }
  Snapshot("before");
  EXPECT_EQ(Migrate(database), Migrations().size() - GetParam());
  Snapshot("after");
  EXPECT_EQ(Sql(R"(SELECT source || stored::text FROM snapshot_before old WHERE NOT EXISTS (
                     SELECT FROM snapshot_after new WHERE new.source = old.source AND new.stored @> old.stored))"),
            "");

  EXPECT_EQ(ListRuns(database, {1}, {}, 1).at(0).result().metrics().at("throughput").value(), 42);
  EXPECT_EQ(Sql("SELECT run_id FROM points JOIN point_runs ON point_id = id WHERE workload = 'gemm'"), "1");
  const v1::Agent agent =
      FleetFor(database, FromText<v1::JobSpec>("selector: 'name=old' benchmarks { workload: 'gemm' }")).at(0);
  EXPECT_EQ(agent.runtimes(0).workloads(0).name(), "gemm");
  const Session session = OpenSession(database, agent, RandomUuid(), kLease);
  EXPECT_TRUE(FinishAttempt(database, {kAgent}, FromText<v1::AttemptId>("run_id: 2 number: 1"), Success(43)));
  EXPECT_EQ(ClaimRun(database, session).value().attempt.run_id(), 3);
}

INSTANTIATE_TEST_SUITE_P(FromVersion, UpgradeTest, testing::Range<std::size_t>(1, Migrations().size()));

}  // namespace
}  // namespace regatta::store
