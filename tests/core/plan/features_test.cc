#include <gmock/gmock.h>

#include "core/plan/command.h"
#include "core/plan/features.h"
#include "core/plan/plan.h"
#include "tests/support/messages.h"

namespace regatta {
namespace {

TEST(Features, ARunThatNeedsOneIsSkippedOnAnAgentThatDoesNotDeclareIt) {
  std::vector fleet = {ExampleAgent("new"), ExampleAgent("old")};
  for (v1::Agent& agent : fleet) *agent.mutable_runtimes(0)->add_workloads() = CommandWorkload();
  for (const std::string& feature : AgentFeatures()) fleet[0].add_features(feature);
  auto spec = FromText<v1::JobSpec>(
      "benchmarks { workload: 'command' command { argv: 'x' metrics { name: 'a' regex: '(1)' } } }");
  EXPECT_EQ(PlanJob(spec, fleet).runs.at(1).state(), v1::RUN_STATE_QUEUED);

  spec.mutable_benchmarks(0)->mutable_command()->mutable_metrics(0)->set_better("lower");
  const Plan plan = PlanJob(spec, fleet);
  EXPECT_EQ(plan.runs.at(0).state(), v1::RUN_STATE_QUEUED);
  EXPECT_THAT(plan.runs.at(1).message(), testing::EndsWith("upgrade the agent"));
}

}  // namespace
}  // namespace regatta
