#include "core/plan.h"
#include "tests/support/messages.h"
#include "tests/support/refusal.h"

namespace regatta {
namespace {

using testing::ElementsAre;

class PlanTest : public testing::Test {
 protected:
  PlanTest() {
    fleet[1].mutable_runtimes(0)->set_devices(0, "cuda");
    fleet[1].mutable_runtimes(0)->add_devices("cpu");
    fleet[2].set_online(false);
  }

  Plan Make(const std::string& spec) const { return PlanJob(FromText<v1::JobSpec>(spec), fleet); }

  std::vector<std::string> Summary(const std::string& spec) const {
    std::vector<std::string> runs;
    for (const v1::Run& run : Make(spec).runs) {
      runs.push_back(run.machine() + "/" + run.task().device() + "/" + run.task().params().at("n") +
                     run.reason());
    }
    return runs;
  }

  std::vector<v1::Agent> fleet = {ExampleAgent("pc"), ExampleAgent("gpu"), ExampleAgent("asleep")};
};

TEST_F(PlanTest, GivesEachOnlineAgentItsBestDeviceAndAllPointsBeforeAnyRepeat) {
  EXPECT_THAT(Summary("benchmarks { workload: 'gemm' repeat: 2 sweep { name: 'n' values: '1..2' } }"),
              ElementsAre("pc/cpu/1", "pc/cpu/2", "gpu/cuda/1", "gpu/cuda/2", "pc/cpu/1", "pc/cpu/2",
                          "gpu/cuda/1", "gpu/cuda/2"));
}

TEST_F(PlanTest, ASelectorReachesOfflineAgents) {
  EXPECT_THAT(Summary("selector: 'name=asleep' benchmarks { workload: 'gemm' }"),
              ElementsAre("asleep/cpu/768"));
}

TEST_F(PlanTest, SkipsADeviceThatAnAgentLacksInsteadOfSwappingIt) {
  EXPECT_THAT(Summary("benchmarks { workload: 'gemm' sweep { name: 'device' values: 'cuda' } }"),
              ElementsAre("pc/cuda/768unsupported", "gpu/cuda/768"));
}

TEST_F(PlanTest, ABenchmarkForSomeDevicesRunsOnThoseThatEachAgentHas) {
  EXPECT_THAT(Summary("benchmarks { workload: 'gemm' devices: ['mps', 'cuda', 'cpu'] }"),
              ElementsAre("pc/cpu/768", "gpu/cuda/768", "gpu/cpu/768"));
  EXPECT_REFUSED(Make("benchmarks { workload: 'gemm' devices: 'mps' }"), "no matching agent has any");
}

TEST_F(PlanTest, SkipsOnAnOlderAgentWhatANewerOneTakes) {
  fleet[0].mutable_runtimes(0)->mutable_workloads(0)->mutable_parameters()->RemoveLast();
  EXPECT_THAT(Summary("benchmarks { workload: 'gemm' sweep { name: 'threads' values: '2' } }"),
              ElementsAre("pc/cpu/768unsupported", "gpu/cuda/768"));
}

TEST_F(PlanTest, OffersAJobForAnyAgentOnlyToThoseThatCanRunIt) {
  const Plan plan =
      Make("any: true benchmarks { workload: 'gemm' sweep { name: 'device' values: ['cpu', 'cuda'] } }");
  EXPECT_THAT(plan.candidates, ElementsAre(AgentId{"gpu"}));
  ASSERT_EQ(plan.runs.size(), 2U);
  EXPECT_EQ(plan.runs[1].state(), v1::RUN_STATE_QUEUED);
  EXPECT_EQ(plan.runs[1].agent_id(), "");
}

TEST_F(PlanTest, RefusesWhatNoAgentTakes) {
  EXPECT_REFUSED(Make("benchmarks { workload: 'gmem' origin: 's.yaml:3' }"),
                 "s.yaml:3: unknown workload 'gmem'; did you mean 'gemm'?");
  EXPECT_REFUSED(Make("benchmarks { workload: 'mnist' }"), "did you mean 'mnist-train'?");
  EXPECT_REFUSED(Make("benchmarks { workload: 'gemm' repeat: 1000 sweep { name: 'n' values: '1..51' } }"),
                 "make 102000 runs");
  fleet.erase(fleet.begin(), fleet.begin() + 2);
  EXPECT_REFUSED(Make("benchmarks { workload: 'gemm' }"), "no agent is online");
}

}  // namespace
}  // namespace regatta
