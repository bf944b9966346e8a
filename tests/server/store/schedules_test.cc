#include <future>

#include "server/store/watch/findings.h"
#include "server/store/watch/schedules.h"
#include "server/store/watch/series.h"
#include "server/store/watch/ticks.h"
#include "tests/server/fleet_fixture.h"

namespace regatta::store {
namespace {

class SchedulesTest : public FleetTest {
 protected:
  SchedulesTest() { Set(""); }

  void Set(const std::string& more) {
    SetSchedules(database,
                 std::array{FromText<v1::Schedule>(
                     "name: 's' cron: '@yearly' spec { benchmarks { workload: 'gemm' } } " + more)},
                 FromText<v1::Credential>("name: 'ada'"), /*replace=*/true);
  }

  v1::ScheduleState State() { return ListSchedules(database, "s").at(0); }
  v1::Tick Trigger() { return TriggerSchedule(database, "s"); }
  static std::string States() { return Sql("SELECT string_agg(state || reason, ' ' ORDER BY id) FROM runs"); }

  // A tick and its reruns, in which each agent has that throughput.
  void Night(const std::vector<std::pair<Session, double>>& rates, const std::string& unit = "") {
    Trigger();
    for (int round = 0; round < 2; ++round) {
      for (const auto& [session, rate] : rates) {
        while (const auto lease = ClaimRun(database, session))
          FinishAttempt(database, session.agent, lease->attempt, Success(rate, unit));
      }
      while (JudgeResults(database)) {
      }
    }
  }
};

TEST_F(SchedulesTest, MissedTicksCollapseIntoOneThatOneOfSeveralServersFires) {
  EXPECT_FALSE(FireDueSchedule(database));
  Sql("UPDATE schedules SET next_at = next_at - interval '3 years'");
  std::vector<std::future<bool>> servers(6);
  for (auto& server : servers)
    server = std::async(std::launch::async, [&] { return FireDueSchedule(database); });
  EXPECT_EQ(std::ranges::count_if(servers, [](auto& server) { return server.get(); }), 1);
  ASSERT_EQ(State().ticks_size(), 1);
  EXPECT_EQ(State().ticks(0).missed(), 2);
  EXPECT_EQ(States(), "queued");
}

TEST_F(SchedulesTest, APauseOutlastsAReplacement) {
  PauseSchedule(database, "s", true);
  Set("min_change: 0.1");
  EXPECT_TRUE(State().paused());
  PauseSchedule(database, "s", false);
  EXPECT_FALSE(FireDueSchedule(database));
}

TEST_F(SchedulesTest, ABusyAgentIsLeftOutAndANewOneJoinsIn) {
  Trigger();
  EXPECT_EQ(Trigger().outcome(), "overlap");
  Join("b");
  EXPECT_EQ(FirstRun({Trigger().job_id()}).machine(), "b");
  Set("allow_overlap: true");
  EXPECT_EQ(ListRuns(database, {Trigger().job_id()}, {}, 10).size(), 2U);
}

TEST_F(SchedulesTest, ASleepingLaptopHasOneTickWaitingUntilTheDeadline) {
  Sql("UPDATE agents SET online_until = now()");
  for (int night = 0; night < 3; ++night) Trigger();
  EnforceDeadlines(database);
  EXPECT_EQ(States(), "skippedmissed skippedmissed queued");
  Sql("UPDATE jobs SET deadline = now()");
  EnforceDeadlines(database);
  EXPECT_EQ(States(), "skippedmissed skippedmissed skippedmissed");
}

TEST_F(SchedulesTest, AnInteractiveJobGoesFirst) {
  Trigger();
  const JobId later = Submit("priority: -5");
  EXPECT_EQ(Claim(a).run_id(), FirstRun(later).id());
}

TEST_F(SchedulesTest, ADrainedHostTakesNothingUntilItIsBack) {
  Submit();
  SetDrained(database, "A", "", "fan");
  EXPECT_FALSE(ClaimRun(database, a));
  SetDrained(database, "a", "", std::nullopt);
  EXPECT_TRUE(ClaimRun(database, a));
}

TEST_F(SchedulesTest, ASeriesOutlastsAChangeOfUnitAndFollowsTheUnitsDirection) {
  for (int night = 0; night < 6; ++night) Night({{a, 100 + (night % 2)}}, "ms/step");
  Night({{a, 0.1}}, "s/step");
  EXPECT_TRUE(ListFindings(database, /*only_open=*/false).empty());
  Night({{a, 0.2}}, "s/step");
  const v1::Change change = ListFindings(database, /*only_open=*/true).at(0).changes(0);
  EXPECT_EQ(change.unit(), "ms/step");
  EXPECT_NEAR(change.after(), 200, 1e-9);
}

TEST_F(SchedulesTest, ASeriesOfAnEarlierReleaseKeepsItsBaseline) {
  for (int night = 0; night < 6; ++night) Night({{a, 100 + (night % 2)}});
  Sql("UPDATE series SET watch = watch - 'better'");
  Night({{a, 50}});
  EXPECT_EQ(ListFindings(database, /*only_open=*/true).size(), 1U);
}

TEST_F(SchedulesTest, MachinesThatShareAChangeShareAFindingWhichClosesWithTheLast) {
  const Session b = Join("b");
  const Session c = Join("c");
  for (int night = 0; night < 6; ++night) Night({{a, 100 + (night % 2)}, {b, 200}, {c, 300}});
  for (int night = 0; night < 2; ++night) Night({{a, 50}, {b, 100}, {c, 300}});
  const std::vector<v1::Finding> findings = ListFindings(database, /*only_open=*/false);
  ASSERT_EQ(findings.size(), 1U);
  ASSERT_EQ(findings[0].changes_size(), 2);
  EXPECT_DOUBLE_EQ(findings[0].changes(1).before(), 200);
  EXPECT_DOUBLE_EQ(findings[0].changes(1).after(), 100);

  for (int night = 0; night < 2; ++night) Night({{a, 100}, {b, 100}, {c, 300}});
  EXPECT_EQ(ExplainFinding(database, 1).state(), "open");
  for (int night = 0; night < 2; ++night) Night({{a, 100}, {b, 200}, {c, 300}});
  EXPECT_EQ(ExplainFinding(database, 1).state(), "recovered");
}

}  // namespace
}  // namespace regatta::store
