#include <fmt/format.h>

#include "core/plan/plan.h"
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

TEST_F(PlanTest, SkipsOnlyThePointsWithAChoiceThatAnOlderAgentLacksAndSaysToUpgrade) {
  const auto messages = [&](const std::string& more) {
    std::vector<std::string> found;
    for (const v1::Run& run : Make("benchmarks { workload: 'gemm' " + more + " }").runs)
      found.push_back(run.message());
    return found;
  };
  const std::string sweep = "sweep { name: 'dtype' values: ['fp32', 'FP8'] }";
  const std::string upgrade = "pc is too old for dtype=fp8; upgrade the agent";
  EXPECT_THAT(messages(sweep), ElementsAre("", upgrade, "", testing::HasSubstr("upgrade the agent")));
  fleet[1].mutable_runtimes(0)->mutable_workloads(0)->mutable_parameters(1)->add_choices("fp8");
  EXPECT_THAT(messages(sweep), ElementsAre("", upgrade, "", ""));
  EXPECT_THAT(messages("devices: 'cpu' " + sweep), ElementsAre("", upgrade, "", ""));
  EXPECT_THAT(messages("sides { b { params { name: 'dtype' values: 'fp8' } } }"), ElementsAre(upgrade, ""));
  EXPECT_REFUSED(messages("sweep { name: 'dtype' values: 'fp9' }"),
                 "bad value 'fp9' for dtype, which takes fp32 or bf16");
}

TEST_F(PlanTest, SkipsANewerWorkloadWhenNoAgentHasItYet) {
  const Plan plan = Make(
      "benchmarks { workload: 'gemm' } benchmarks { workload: 'llm-infer' sweep { name: 'prompt' values: '8' "
      "} }");
  ASSERT_EQ(plan.runs.size(), 4);
  for (const v1::Run& run : plan.runs) {
    const bool is_newer = run.task().workload() == "llm-infer";
    EXPECT_EQ(run.state(), is_newer ? v1::RUN_STATE_SKIPPED : v1::RUN_STATE_QUEUED);
    EXPECT_EQ(run.message().find("upgrade the agent") != std::string::npos, is_newer);
  }
}

TEST_F(PlanTest, CompilingNeedsARuntimeThatKnowsItAndHasPython) {
  fleet.resize(1);
  v1::Runtime& runtime = *fleet[0].mutable_runtimes(0);
  runtime.set_name("wheel");
  v1::Parameter& mode = *runtime.mutable_workloads(1)->add_parameters();
  mode = FromText<v1::Parameter>("name: 'mode' type: TYPE_CHOICE choices: 'tuned'");
  const auto message = [&](const std::string& value) {
    return Make("benchmarks { workload: 'mnist-train' sweep { name: 'mode' values: '" + value + "' } }")
        .runs.at(0)
        .message();
  };
  EXPECT_THAT(message("compiled"), testing::HasSubstr("upgrade the agent, and add the runtime again"));
  mode.add_choices("compiled");
  EXPECT_THAT(message("compiled"), testing::HasSubstr("has no Python"));
  EXPECT_EQ(message("tuned"), "");
  runtime.set_hosted(true);
  EXPECT_EQ(message("compiled"), "");
}

TEST_F(PlanTest, ABuiltInWorkloadTakesOneTpuChipOrAllAndOnlyOneBeforeV4) {
  fleet.resize(1);
  v1::Runtime& runtime = *fleet[0].mutable_runtimes(0);
  runtime.add_devices("xla");
  runtime.set_hosted(true);
  *runtime.mutable_workloads(0)->add_parameters() =
      FromText<v1::Parameter>("name: 'devices' type: TYPE_INTEGER");
  const auto messages = [&](const std::string& model) {
    fleet[0].clear_devices();
    for (int chip = 0; chip < 4; ++chip)
      *fleet[0].add_devices() = FromText<v1::Device>(fmt::format("name: 'xla:{}' model: '{}'", chip, model));
    std::vector<std::string> found;
    for (const v1::Run& run : Make("benchmarks { workload: 'gemm' devices: 'xla' sweep { name: 'devices' "
                                   "values: ['1', '2', '4', '8'] } }")
                                  .runs)
      found.push_back(run.message());
    return found;
  };
  EXPECT_THAT(messages("TPU v4"), ElementsAre("", testing::HasSubstr("one TPU chip, or all 4"), ""));
  for (const char* model : {"TPU v2", "TPU v3"})
    EXPECT_THAT(messages(model),
                ElementsAre("", testing::HasSubstr("two cores"), testing::HasSubstr("two cores")));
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
