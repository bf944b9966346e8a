#include "core/compare/compare.h"
#include "core/metrics/values.h"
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
                                                     const std::string& options = "") {
  std::vector<std::pair<std::string, double>> speedups;
  const v1::Comparison comparison = Compare(runs, FromText<v1::CompareOptions>(options));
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
  EXPECT_THAT(Speedups(runs, "baseline: 'a'"),
              ElementsAre(Pair("b1", 2), Pair("a1", 1), Pair("a2", 1), Pair("b2", 0.25)));
}

TEST(Compare, RanksTheSweepOfOneMachineAgainstItself) {
  EXPECT_THAT(Speedups({Measured("a", "1", 10), Measured("a", "2", 30)}),
              ElementsAre(Pair("a2", 3), Pair("a1", 1)));
}

TEST(Compare, KnowsThatLessTimeIsBetter) {
  EXPECT_THAT(Speedups({Measured("a", "1", 8, "epoch_time"), Measured("b", "1", 2, "epoch_time")},
                       "by: 'epoch_time'"),
              ElementsAre(Pair("b1", 4), Pair("a1", 1)));
}

TEST(Compare, TakesItsIntervalFromTheRepeats) {
  const v1::Comparison comparison =
      Compare({Measured("a", "1", 9), Measured("a", "1", 10), Measured("a", "1", 11)}, {});
  const v1::Metric& throughput = comparison.rows(0).metrics().at("throughput");
  EXPECT_EQ(throughput.value(), 10);
  EXPECT_NEAR(throughput.high(), 12.484, 1e-3);
}

TEST(Compare, DoesNotScoreATargetThatOneRepeatMissed) {
  EXPECT_THAT(Speedups({Measured("a", "1", 1, "time_to_target"), Measured("a", "1", 5),
                        Measured("b", "1", 9, "time_to_target")},
                       "by: 'time_to_target'"),
              ElementsAre(Pair("b1", 1), Pair("a1", -1)));
}

TEST(Compare, NamesSoftwareThatDiffers) {
  std::vector runs = {Measured("a", "1", 10), Measured("b", "1", 20)};
  (*runs[0].mutable_result()->mutable_environment())["math_library"] = "MKL";
  (*runs[1].mutable_result()->mutable_environment())["math_library"] = "OpenBLAS";
  EXPECT_THAT(Compare(runs, {}).notes(), Contains(HasSubstr("differ in math_library: MKL; OpenBLAS")));
}

// PyTorch once changed what "fp32" meant on an A100.
TEST(Compare, NamesTf32InsteadOfGivingARatioAcrossIt) {
  std::vector runs = {Measured("a100", "1", 140), Measured("a100", "1", 20)};
  runs[1].set_job_id(2);
  (*runs[0].mutable_result()->mutable_environment())["tf32"] = "on";
  (*runs[1].mutable_result()->mutable_environment())["tf32"] = "off";
  const v1::Comparison comparison = Compare(runs, {});
  EXPECT_THAT(comparison.notes(), Contains(HasSubstr("differ in tf32: off; on")));
  EXPECT_THAT(comparison.rows(0).mismatches(), ElementsAre("tf32"));
  EXPECT_FALSE(comparison.rows(0).metrics().contains("speedup"));
  EXPECT_THAT(comparison.groups(0).conclusions(), ElementsAre(HasSubstr("would mislead")));
}

TEST(Compare, NamesAPrecisionOrAnOriginThatDiffers) {
  std::vector runs = {Measured("a", "1", 10), Measured("b", "1", 20)};
  (*runs[0].mutable_task()->mutable_params())["dtype"] = "fp32";
  (*runs[1].mutable_task()->mutable_params())["dtype"] = "bf16";
  runs[1].set_imported_from("csv");
  EXPECT_THAT(Compare(runs, {}).rows(0).mismatches(), ElementsAre("dtype", "origin"));
}

TEST(Compare, ScoresAsMlperfDoesWithAMissAsTheSlowest) {
  std::vector<v1::Run> runs = {Measured("a", "1", 1, "total_time")};
  for (const double seconds : {30, 10, 20, 70}) runs.push_back(Measured("a", "1", seconds, "time_to_target"));
  const auto options = FromText<v1::CompareOptions>("drop_extremes: true");
  EXPECT_EQ(Compare(runs, options).rows(0).metrics().at("time_to_target").value(), 40);
  runs.push_back(runs[0]);
  EXPECT_FALSE(Compare(runs, options).rows(0).metrics().contains("time_to_target"));
}

TEST(Compare, PicksEachMachinesBestPointWithinABound) {
  std::vector<v1::Run> runs;
  for (const auto& [machine, n, rate, p99] : {std::tuple("a", "1", 10, 0.05),
                                              {"a", "8", 40, 0.129},
                                              {"a", "16", 60, 0.13},
                                              {"b", "1", 20, 0.1},
                                              {"c", "1", 99, 2}}) {
    SetValue(*runs.emplace_back(Measured(machine, n, rate)).mutable_result(), "latency_p99", p99, "s");
  }
  runs.push_back(Measured("b", "64", 500));
  EXPECT_THAT(Speedups(runs, "bounds: 'latency_p99<130ms'"), ElementsAre(Pair("a8", 2), Pair("b1", 1)));
  EXPECT_THAT(Speedups(runs, "bounds: 'latency_p99 <= 0.13'"), ElementsAre(Pair("a16", 3), Pair("b1", 1)));
  EXPECT_THAT(Compare(runs, FromText<v1::CompareOptions>("bounds: 'latency_p99<1s'")).notes(),
              Contains(HasSubstr("No gemm point of c")));
  EXPECT_REFUSED(Speedups(runs, "bounds: 'latency_p99<130W'"), "cannot be in 'W'");
  EXPECT_REFUSED(Speedups(runs, "bounds: 'latency_p99'"), "bad bound");
}

TEST(Compare, PivotsASweepInNumericOrderWithItsGaps) {
  const v1::Comparison comparison =
      Compare({Measured("a", "16", 3), Measured("a", "2", 1), Measured("b", "16", 4)}, {});
  const v1::Comparison::Pivot& pivot = comparison.pivots(0);
  EXPECT_THAT(pivot.values(), ElementsAre("2", "16"));
  EXPECT_EQ(pivot.lines(0).name(), "b");
  EXPECT_THAT(pivot.lines(0).rows(), ElementsAre(-1, 0));
  EXPECT_THAT(pivot.lines(1).rows(), ElementsAre(2, 1));
}

v1::Run Priced(const std::string& machine, double rate, double usd_per_hour) {
  v1::Run run = Measured(machine, "1", rate);
  run.mutable_result()->mutable_price()->set_usd_per_hour(usd_per_hour);
  return run;
}

TEST(Compare, MarksWhatNothingBeatsOnBothSpeedAndCost) {
  const v1::Comparison comparison =
      Compare({Measured("unpriced", "1", 500), Priced("fast", 100, 10), Priced("beaten", 50, 6),
               Priced("cheap", 20, 1), Priced("as-cheap-but-slower", 10, 0.5)},
              {});
  std::vector<std::string> frontier;
  for (const auto& row : comparison.rows()) {
    if (row.frontier()) frontier.push_back(row.machine());
  }
  EXPECT_THAT(frontier, ElementsAre("fast", "cheap"));
  EXPECT_FALSE(comparison.rows(0).metrics().contains("throughput_per_price"));
}

TEST(Compare, ChargesForTheWholeMachineUnlessAskedAndSaysWhich) {
  v1::Run run = Priced("p4d", 80, 32);
  *run.mutable_result()->mutable_portion() = FromText<v1::Portion>("used: 1 total: 8 unit: 'accelerators'");
  const v1::Comparison whole = Compare({run}, {});
  EXPECT_EQ(whole.rows(0).metrics().at("throughput_per_price").value(), 2.5);
  EXPECT_THAT(whole.notes(),
              Contains(HasSubstr("1 of the 8 accelerators of p4d was charged for the whole machine")));
  const v1::Comparison part = Compare({run}, FromText<v1::CompareOptions>("prorate: true"));
  EXPECT_EQ(part.rows(0).metrics().at("throughput_per_price").value(), 20);
  EXPECT_THAT(part.notes(), Contains(HasSubstr("charged for that share")));
}

TEST(Compare, RefusesWhatIsNotThere) {
  EXPECT_REFUSED(Speedups({Measured("laptop", "1", 1)}, "baseline: 'latpop'"), "did you mean 'laptop'?");
  EXPECT_REFUSED(Speedups({Measured("a", "1", 1)}, "by: 'througput'"), "did you mean 'throughput'?");
  EXPECT_REFUSED(Speedups({v1::Run()}), "nothing to compare");
}

TEST(Compare, NotesRowsThatWereTimedDifferently) {
  std::vector runs = {Measured("a", "1", 10), Measured("b", "1", 20)};
  const auto note = HasSubstr("differ in timing: single steps; windows");
  (*runs[1].mutable_result()->mutable_environment())["timing"] = "windows";
  const v1::Comparison mixed = Compare(runs, {});
  EXPECT_THAT(mixed.notes(), Contains(note));
  std::vector with_a_cpu = runs;
  with_a_cpu[0].mutable_task()->set_device("cpu");
  EXPECT_THAT(Compare(with_a_cpu, {}).notes(), testing::Not(Contains(HasSubstr("timing"))));
  EXPECT_THAT(mixed.rows(0).mismatches(), ElementsAre("timing"));
  (*runs[0].mutable_result()->mutable_environment())["timing"] = "windows";
  EXPECT_THAT(Compare(runs, {}).notes(), testing::Not(Contains(HasSubstr("timing"))));
}

}  // namespace
}  // namespace regatta
