#include <future>

#include "core/types/run_state.h"
#include "server/store/jobs/jobs.h"
#include "server/store/jobs/leases.h"
#include "server/store/jobs/logs.h"
#include "server/store/results/runs.h"
#include "system/uuid.h"
#include "tests/server/fleet_fixture.h"
#include "tests/support/messages.h"
#include "tests/support/refusal.h"

namespace regatta::store {
namespace {

using namespace std::string_literals;

using LeasesTest = FleetTest;

TEST_F(LeasesTest, GoByPriorityAndThenByAge) {
  const std::vector jobs = {Submit(), Submit("priority: 2147483647"), Submit("priority: -2147483648"),
                            Submit("any: true")};
  for (const int index : {1, 0, 3, 2}) {
    const v1::AttemptId attempt = Claim(a);
    EXPECT_EQ(attempt.run_id(), FirstRun(jobs[index]).id());
    FinishAttempt(database, a.agent, attempt, Success(1));
  }
  EXPECT_FALSE(ClaimRun(database, a));
}

TEST_F(LeasesTest, TheSchemaAllowsAnAgentOneRunAtATime) {
  Submit("", 2);
  Claim(a);
  EXPECT_FALSE(ClaimRun(database, a));
  EXPECT_REFUSED(Sql("UPDATE runs SET state = 'running', attempt = 1, lease_expires_at = now()"),
                 "runs_one_at_a_time");
}

TEST_F(LeasesTest, ARunHasOneResultHoweverOftenItIsAttemptedOrReported) {
  const JobId job = Submit();
  const v1::AttemptId stale = Claim(a);
  EXPECT_EQ(LetLeasesRunOut(), 1U);
  const v1::AttemptId fresh = Claim(a);

  EXPECT_FALSE(RenewLease(database, a, stale));
  EXPECT_FALSE(FinishAttempt(database, a.agent, stale, Success(1)));
  EXPECT_FALSE(FinishAttempt(database, Join("b").agent, fresh, Success(2)));
  EXPECT_TRUE(FinishAttempt(database, a.agent, fresh, Success(1.7976931348623157e308)));
  EXPECT_FALSE(FinishAttempt(database, a.agent, fresh, Success(4)));

  EXPECT_EQ(FirstRun(job).result().metrics().at("throughput").value(), 1.7976931348623157e308);
  EXPECT_EQ(FirstRun(job).attempts(0).reason(), "agent-lost");
  EXPECT_THAT(GetSteps(database, {fresh.run_id()})->seconds(), testing::ElementsAre(0.5, 5e-324));
}

TEST_F(LeasesTest, ARenewedLeaseDoesNotExpire) {
  Submit();
  const v1::AttemptId attempt = Claim(a);
  Sql("UPDATE runs SET lease_expires_at = now()");
  EXPECT_TRUE(RenewLease(database, a, attempt));
  EXPECT_TRUE(ExpireLeases(database, kLease).empty());
}

TEST_F(LeasesTest, AnAgentThatWaitsForTheServerKeepsItsLeaseAndNoOtherDoes) {
  const Session b = Join("b");
  Submit();
  const v1::AttemptId waiting = Claim(a);
  Claim(b);
  Sql("UPDATE runs SET lease_expires_at = now()");
  ExtendLeases(database, {a.agent}, kLease);
  EXPECT_EQ(ExpireLeases(database, kLease).size(), 1);
  EXPECT_TRUE(RenewLease(database, a, waiting));
}

TEST_F(LeasesTest, AJobsCandidatesAreForgottenOnceItIsOver) {
  Join("b");
  Submit("any: true");
  const v1::AttemptId attempt = Claim(a);
  ExpireLeases(database, kLease);
  EXPECT_EQ(Sql("SELECT count(*) FROM job_candidates"), "2");
  FinishAttempt(database, a.agent, attempt, Success(1));
  ExpireLeases(database, kLease);
  EXPECT_EQ(Sql("SELECT count(*) FROM job_candidates"), "0");
}

TEST_F(LeasesTest, PlanningReadsOnlyTheAgentsThatASelectorNamesOrAllIfThereAreNone) {
  Join("b");
  EXPECT_EQ(FleetFor(database, FromText<v1::JobSpec>("selector: 'os=linux,name=b'")).size(), 1);
  EXPECT_EQ(FleetFor(database, FromText<v1::JobSpec>("selector: 'name=c'")).size(), 2);
  EXPECT_EQ(Sql("SELECT count(*) FROM runtime_sets"), "1");
}

TEST_F(LeasesTest, ARunFailsAfterThreeLossesAndHandingItBackIsNoLoss) {
  const JobId job = Submit();
  for (int loss = 0; loss < 3; ++loss) {
    FinishAttempt(database, a.agent, Claim(a), MakeOutcome(v1::RUN_STATE_QUEUED, reason::kAgentStopped, ""));
    Claim(a);
    LetLeasesRunOut();
  }
  EXPECT_EQ(FirstRun(job).state(), v1::RUN_STATE_FAILED);
  EXPECT_EQ(FirstRun(job).reason(), "agent-lost");
  EXPECT_EQ(FirstRun(job).attempts_size(), 6);
}

TEST_F(LeasesTest, AnOutageOfTheServersOrTheDatabaseCostsNoLease) {
  Submit();
  const v1::AttemptId attempt = Claim(a);
  for (const char* outage :
       {"UPDATE lease_checks SET checked_at = now() - interval '1 hour'", "TRUNCATE lease_checks"}) {
    Sql(outage);
    EXPECT_EQ(LetLeasesRunOut(), 0U);
    EXPECT_TRUE(ExpireLeases(database, kLease).empty());
    EXPECT_TRUE(RenewLease(database, a, attempt));
  }
}

TEST_F(LeasesTest, ACancelledRunIsOverOnceItsAgentStopsOrIsLost) {
  const JobId job = Submit("", 3);
  const v1::AttemptId attempt = Claim(a);
  EXPECT_EQ(CancelJob(database, job).stopping, 1);
  EXPECT_EQ(GetJob(database, job).counts().cancelled(), 2);
  EXPECT_THAT(AgentsToWake(database, server_id), testing::ElementsAre(a.agent));
  EXPECT_FALSE(RenewLease(database, a, attempt));
  LetLeasesRunOut();
  EXPECT_EQ(GetJob(database, job).counts().cancelled(), 3);
}

TEST_F(LeasesTest, OnlyAnAgentsNewestConnectionCanLease) {
  Submit();
  const Session newer = Join("a", a.agent.value);
  EXPECT_REFUSED(Claim(a), "a newer connection");
  CloseSession(database, a);
  EXPECT_TRUE(ListAgents(database).at(0).online());
  EXPECT_EQ(Claim(newer).number(), 1);
  EXPECT_REFUSED(Join("a"), "already has the name");
}

TEST_F(LeasesTest, AgentsThatRaceForJobsForAnyOneEachTakeAWholeJob) {
  const std::vector sessions = {a, Join("b"), Join("c"), Join("d")};
  for (std::size_t i = 0; i < sessions.size(); ++i) Submit("any: true", 3);
  std::vector<std::future<v1::AttemptId>> claims;
  claims.reserve(sessions.size());
  for (const Session& session : sessions)
    claims.push_back(std::async(std::launch::async, [&] { return Claim(session); }));
  for (auto& claim : claims) std::ignore = claim.get();
  EXPECT_EQ(Sql("SELECT count(DISTINCT (job_id, agent_id)) || '/' || count(DISTINCT agent_id) FROM runs"),
            "4/4");
}

TEST_F(LeasesTest, AJobForAnyAgentMovesOnWhenItsAgentIsLost) {
  const Session b = Join("b");
  const JobId job = Submit("any: true", 2);
  EXPECT_EQ(ClaimRun(database, a)->task.device(), "cpu");
  EXPECT_FALSE(ClaimRun(database, b));
  Sql("UPDATE agents SET last_seen_at = now() - interval '1 hour' WHERE name = 'a'");
  LetLeasesRunOut();
  EXPECT_EQ(Claim(b).number(), 2);
  EXPECT_EQ(FirstRun(job).machine(), "b");
}

TEST_F(LeasesTest, ARepeatedRequestMakesNoSecondJob) {
  const auto spec = FromText<v1::JobSpec>("benchmarks { workload: 'gemm' }");
  const Plan plan = PlanJob(spec, FleetFor(database, spec));
  const std::optional<JobId> job = CreateJob(database, spec, "key", plan);
  EXPECT_FALSE(CreateJob(database, spec, "key", plan));
  EXPECT_EQ(FindRequest(database, "key"), job);
  EXPECT_EQ(Sql("SELECT count(*) FROM runs"), "1");
}

TEST_F(LeasesTest, ALogKeepsAnyBytesOnceHoweverTheyAreResent) {
  Submit();
  const v1::AttemptId attempt = Claim(a);
  AppendLog(database, a.agent, attempt, 0, "a\0\xff"s);
  AppendLog(database, a.agent, attempt, 0, "a\0\xff"s);
  AppendLog(database, a.agent, attempt, 2, "\xff'; --");
  AppendLog(database, a.agent, attempt, 99, "after a gap");
  AppendLog(database, Join("b").agent, attempt, 8, "from a stranger");
  EXPECT_EQ(ReadLog(database, attempt, 0), "a\0\xff'; --"s);
  EXPECT_EQ(ReadLog(database, attempt, 4), "; --");
}

TEST_F(LeasesTest, AResultThatCannotBeStoredIsRefusedAsInvalid) {
  Submit();
  v1::Outcome outcome = Success(1);
  (*outcome.mutable_result()->mutable_environment())["cpu"] = "a\0b"s;
  EXPECT_REFUSED(FinishAttempt(database, a.agent, Claim(a), outcome), "the database refused a value");
}

class GangTest : public LeasesTest {
 protected:
  JobId SubmitGang() {
    std::vector<v1::Agent> fleet =
        FleetFor(database, FromText<v1::JobSpec>("benchmarks { workload: 'gemm' }"));
    for (v1::Agent& agent : fleet) {
      agent.mutable_runtimes(0)->set_hosted(true);
      agent.mutable_runtimes(0)->mutable_workloads(0)->add_parameters()->set_name("nodes");
    }
    const auto spec = FromText<v1::JobSpec>(
        "selector: 'all' benchmarks { workload: 'gemm' sweep { name: 'nodes' values: '2' } }");
    return *CreateJob(database, spec, "", PlanJob(spec, fleet));
  }

  Session b = Join("b");
};

TEST_F(GangTest, IsLeasedTogetherOrNotAtAll) {
  Submit("selector: 'name=b'");
  const v1::AttemptId earlier = Claim(b);
  const JobId job = SubmitGang();
  EXPECT_FALSE(ClaimRun(database, a));
  EXPECT_EQ(GetJob(database, job).counts().queued(), 2);
  FinishAttempt(database, b.agent, earlier, Success(1));
  EXPECT_EQ(ClaimRun(database, a).value().task.rendezvous().node(), 0);
  EXPECT_EQ(GetJob(database, job).counts().running(), 2);
  EXPECT_EQ(ClaimRun(database, b).value().task.rendezvous().node(), 1);
}

TEST_F(GangTest, DoesNotKeepAnAgentFromOtherWorkWhileAnotherIsAway) {
  SubmitGang();
  const JobId other = Submit("selector: 'name=a'");
  CloseSession(database, b);
  EXPECT_EQ(Claim(a).run_id(), FirstRun(other).id());
}

TEST_F(GangTest, HasNoResultOnceANodeIsLost) {
  const JobId job = SubmitGang();
  const v1::AttemptId first = Claim(a);
  FinishAttempt(database, b.agent, Claim(b), MakeOutcome(v1::RUN_STATE_QUEUED, reason::kAgentLost, ""));
  EXPECT_FALSE(RenewLease(database, a, first));
  FinishAttempt(database, a.agent, first, Success(1));
  EXPECT_EQ(GetJob(database, job).counts().failed(), 2);
  EXPECT_EQ(FirstRun(job).message(), "the node on b failed");
}

}  // namespace
}  // namespace regatta::store
