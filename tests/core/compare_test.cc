#include "core/compare.h"

#include "tests/support/messages.h"
#include "tests/support/refusal.h"

namespace regatta {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

v1::Run Measured(const std::string& machine, const std::string& n, double value,
                 const std::string& metric = "throughput") {
  auto run = FromText<v1::Run>("job_id: 1 state: RUN_STATE_SUCCEEDED task { workload: 'gemm' }");
  run.set_machine(machine);
  (*run.mutable_task()->mutable_params())["n"] = n;
  v1::Metric& measured = (*run.mutable_result()->mutable_metrics())[metric];
  measured.set_value(value);
  measured.set_unit(metric == "throughput" ? "GFLOP/s" : "s");
  return run;
}

std::vector<std::pair<std::string, double>> Speedups(const std::vector<v1::Run>& runs,
                                                     const CompareOptions& options = {}) {
  std::vector<std::pair<std::string, double>> speedups;
  const v1::Comparison comparison = Compare(runs, options);
  for (const auto& row : comparison.rows()) {
    speedups.emplace_back(row.machine() + row.params().at("n"),
                          row.metrics().contains("speedup") ? row.metrics().at("speedup").value() : -1);
  }
  return speedups;
}

TEST(Compare, RanksMachinesOnlyAgainstTheSamePoint) {
  const std::vector runs = {Measured("a", "1", 10), Measured("b", "1", 20), Measured("a", "2", 400),
                            Measured("b", "2", 100)};
  EXPECT_THAT(Speedups(runs), ElementsAre(Pair("b1", 2), Pair("a1", 1), Pair("a2", 4), Pair("b2", 1)));
  EXPECT_THAT(Speedups(runs, {.baseline = "a"}),
              ElementsAre(Pair("b1", 2), Pair("a1", 1), Pair("a2", 1), Pair("b2", 0.25)));
}

TEST(Compare, RanksTheSweepOfOneMachineAgainstItself) {
  EXPECT_THAT(Speedups({Measured("a", "1", 10), Measured("a", "2", 30)}),
              ElementsAre(Pair("a2", 3), Pair("a1", 1)));
}

TEST(Compare, KnowsThatLessTimeIsBetter) {
  EXPECT_THAT(Speedups({Measured("a", "1", 8, "epoch_time"), Measured("b", "1", 2, "epoch_time")},
                       {.by = "epoch_time"}),
              ElementsAre(Pair("b1", 4), Pair("a1", 1)));
}

TEST(Compare, TakesItsIntervalFromTheRepeats) {
  const v1::Comparison comparison =
      Compare(std::vector{Measured("a", "1", 9), Measured("a", "1", 10), Measured("a", "1", 11)}, {});
  const v1::Metric& throughput = comparison.rows(0).metrics().at("throughput");
  EXPECT_EQ(throughput.value(), 10);
  EXPECT_NEAR(throughput.high(), 12.484, 1e-3);
}

TEST(Compare, DoesNotScoreATargetThatOneRepeatMissed) {
  EXPECT_THAT(Speedups({Measured("a", "1", 1, "time_to_target"), Measured("a", "1", 5),
                        Measured("b", "1", 9, "time_to_target")},
                       {.by = "time_to_target"}),
              ElementsAre(Pair("b1", 1), Pair("a1", -1)));
}

TEST(Compare, NamesSoftwareThatDiffers) {
  std::vector runs = {Measured("a", "1", 10), Measured("b", "1", 20)};
  (*runs[0].mutable_result()->mutable_environment())["math_library"] = "MKL";
  (*runs[1].mutable_result()->mutable_environment())["math_library"] = "OpenBLAS";
  EXPECT_THAT(Compare(runs, {}).notes(), Contains(HasSubstr("differ in math_library: MKL; OpenBLAS")));
}

TEST(Compare, RefusesWhatIsNotThere) {
  EXPECT_REFUSED(Speedups({Measured("laptop", "1", 1)}, {.baseline = "latpop"}), "did you mean 'laptop'?");
  EXPECT_REFUSED(Speedups({Measured("a", "1", 1)}, {.by = "througput"}), "did you mean 'throughput'?");
  EXPECT_REFUSED(Speedups({v1::Run()}), "nothing to compare");
}

}  // namespace
}  // namespace regatta
