// Every figure here is worked out by hand.
#include <fmt/format.h>

#include <cmath>
#include <string>
#include <vector>

#include "core/advice/advice.h"
#include "core/metrics/values.h"
#include "tests/support/messages.h"
#include "tests/support/refusal.h"

namespace regatta {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

class AdviceTest : public testing::Test {
 protected:
  // The result is good until the next call.
  v1::Run& AddRun(const std::string& machine, double rate, const std::string& params = "",
                  const std::string& workload = "infer") {
    v1::Run& run = runs.emplace_back(FromText<v1::Run>("job_id: 1 state: RUN_STATE_SUCCEEDED"));
    run.set_machine(machine);
    *run.mutable_task() = FromText<v1::Task>(params);
    run.mutable_task()->set_workload(workload);
    SetMetric(run, "throughput", rate, "images/s");
    return run;
  }

  static v1::Metric& SetMetric(v1::Run& run, const std::string& name, double value, const std::string& unit) {
    v1::Metric& metric = (*run.mutable_result()->mutable_metrics())[name];
    metric.set_value(value);
    metric.set_unit(unit);
    return metric;
  }

  void AddRunWithInterval(const std::string& machine, double rate, double margin) {
    v1::Metric& metric = SetMetric(AddRun(machine, rate), "throughput", rate, "images/s");
    metric.set_low(rate - margin);
    metric.set_high(rate + margin);
  }

  void AddPrice(const std::string& machine, const std::string& plan, double usd,
                const std::string& more = "") {
    auto price = FromText<v1::Price>(more);
    price.set_subject(machine);
    price.set_plan(plan);
    price.set_usd_per_hour(usd);
    prices.push_back(CompletePrice(price, today));
  }

  v1::Advice Ask(const std::string& options, const std::string& more = "") {
    return Advise(runs, FromText<v1::AdviseRequest>(fmt::format("options {{ {} }} {}", options, more)),
                  {.prices = prices, .today = today});
  }

  static std::vector<std::string> Options(const v1::Advice& advice) {
    std::vector<std::string> lines;
    for (const v1::Advice::Option& each : advice.options())
      lines.push_back(fmt::format("{} {} {}: ${:.2f}, {:.1f}%", each.count(), each.machine(), each.plan(),
                                  each.cost_per_month().value(), 100 * each.utilisation()));
    return lines;
  }

  static std::vector<std::string> Exclusions(const v1::Advice& advice) {
    std::vector<std::string> lines;
    for (const auto& each : advice.excluded()) lines.push_back(each.machine() + ": " + each.reason());
    return lines;
  }

  absl::CivilDay today{2026, 3, 11};
  std::vector<v1::Run> runs;
  std::vector<v1::Price> prices;
};

// 250 images a second keep two and a half machines busy, which is 1,825 hours a month on three.
TEST_F(AdviceTest, ChargesEachPlanForItsOwnHours) {
  AddRun("a", 100);
  AddPrice("a", "on-demand", 2);
  AddPrice("a", "spot", 0.5);
  AddPrice("a", "reserved", 1);
  AddPrice("a", "owned", 0, "owned { purchase_usd: 7200 months: 36 watts: 500 usd_per_kwh: 0.2 }");
  const v1::Advice advice = Ask("demand: '21.6M images/day' months: 6");
  EXPECT_THAT(Options(advice),
              ElementsAre("3 a owned: $782.50, 83.3%", "3 a spot: $912.50, 83.3%",
                          "3 a reserved: $2190.00, 83.3%", "3 a on-demand: $3650.00, 83.3%"));
  EXPECT_DOUBLE_EQ(advice.options(0).total_cost(), 6 * 782.5);
  EXPECT_THAT(advice.notes(), Contains(HasSubstr("given, not measured")));

  // $200 a month, over what an hour saves after $0.10 of electricity.
  ASSERT_EQ(advice.break_evens_size(), 2);
  EXPECT_NEAR(advice.break_evens(0).hours_per_month(), 200 / 1.9, 1e-9);
  EXPECT_NEAR(advice.break_evens(1).hours_per_month(), 500, 1e-9);
}

TEST_F(AdviceTest, AddsAMachineOnlyWhenTheWorkDoesNotFit) {
  AddRun("a", 0.1);
  AddPrice("a", "on-demand", 1);
  EXPECT_THAT(Options(Ask("demand: '0.3 images/s'")), ElementsAre("3 a on-demand: $2190.00, 100.0%"));
  EXPECT_THAT(Options(Ask("demand: '0.3 images/s' max_utilisation: 0.5")),
              ElementsAre("6 a on-demand: $2190.00, 50.0%"));
  EXPECT_THAT(Options(Ask("demand: '8640 images/day' deadline: '6h'")),
              ElementsAre("4 a on-demand: $730.00, 25.0%"));
  EXPECT_REFUSED(Ask("demand: '8640 images/day' deadline: '2d'"), "work would pile up");
}

TEST_F(AdviceTest, KeepsMachinesUpForALatencyLimitAndSaysWhichMissIt) {
  SetMetric(AddRun("a", 100, "params { key: 'batch' value: '8' }"), "latency_p99", 0.08, "s");
  SetMetric(AddRun("a", 400, "params { key: 'batch' value: '64' }"), "latency_p99", 0.16, "s");
  SetMetric(AddRun("slow", 900), "latency_p99", 0.3, "s");
  AddRun("unknown", 900);
  SetMetric(AddRun("unpriced", 900), "latency_p99", 0.01, "s");
  for (const char* machine : {"a", "slow", "unknown"}) AddPrice(machine, "on-demand", 1);

  const v1::Advice advice = Ask("demand: '150 images/s' limits: 'latency_p99<100ms'");
  EXPECT_THAT(Options(advice), ElementsAre("2 a on-demand: $1460.00, 75.0%"));
  EXPECT_EQ(advice.options(0).params().at("batch"), "8");
  EXPECT_THAT(Exclusions(advice),
              testing::UnorderedElementsAre("slow: latency_p99 is 300.0 ms, which misses latency_p99<100ms",
                                            "unknown: latency_p99 was not measured",
                                            HasSubstr("unpriced: it has no price")));
  EXPECT_THAT(Options(Ask("demand: '150 images/s'")), Contains("1 a on-demand: $273.75, 37.5%"));
}

TEST_F(AdviceTest, TakesMeasuredPowerBeforeTheGivenAndNeverGuessesIt) {
  v1::Run& run = AddRun("metered", 100);
  SetMetric(run, "power", 200, "W");
  (*run.mutable_result()->mutable_environment())["energy_scope"] = "GPU board";
  AddRun("unmetered", 100);
  AddPrice("metered", "owned", 0, "owned { purchase_usd: 1200 months: 12 watts: 900 usd_per_kwh: 0.5 }");
  AddPrice("unmetered", "owned", 0, "owned { purchase_usd: 1 months: 12 usd_per_kwh: 0.5 }");
  const v1::Advice advice = Ask("demand: '50 images/s'");
  EXPECT_THAT(Options(advice), ElementsAre("1 metered owned: $136.50, 50.0%"));
  EXPECT_THAT(advice.notes(), Contains(HasSubstr("measured; scope: GPU board")));
  EXPECT_THAT(Exclusions(advice), ElementsAre(HasSubstr("no power was measured")));
}

TEST_F(AdviceTest, BreaksEvenOnTheSameWorkAndNotTheSameHours) {
  AddRun("desk", 50);
  AddRun("cloud", 200);
  AddPrice("desk", "owned", 0, "owned { purchase_usd: 2400 months: 24 }");
  AddPrice("cloud", "on-demand", 2);
  AddPrice("cloud", "spot", 0.4);
  const v1::Advice advice = Ask("demand: '1 image/s'");
  EXPECT_DOUBLE_EQ(advice.break_evens(0).hours_per_month(), 200);
  EXPECT_FALSE(advice.break_evens(1).has_hours_per_month());
  EXPECT_THAT(advice.conclusions(), Contains(HasSubstr("never beats")));
}

// The desk costs $100 a month. One small machine holds the service for $0.50 an hour, although the big one
// does more for its price.
TEST_F(AdviceTest, BreaksEvenOnTheHoursThatAServiceIsUp) {
  for (const auto& [machine, rate] : {std::pair("desk", 20), {"small", 20}, {"big", 2000}})
    SetMetric(AddRun(machine, rate), "latency_p99", 0.01, "s");
  AddPrice("desk", "owned", 0, "owned { purchase_usd: 2400 months: 24 }");
  AddPrice("small", "on-demand", 0.5);
  AddPrice("big", "on-demand", 3);
  const v1::Advice advice = Ask("demand: '10 images/s' limits: 'latency_p99<1s' max_utilisation: 0.7");
  EXPECT_EQ(advice.break_evens(0).rented(), "small");
  EXPECT_DOUBLE_EQ(advice.break_evens(0).hours_per_month(), 200);
  EXPECT_THAT(advice.conclusions(), Contains(HasSubstr("$2,400 up front")));
  EXPECT_THAT(advice.notes(), Contains("A machine works at most 70% of the time."));
}

TEST_F(AdviceTest, RecommendsOnlyValidResultsAndTheChosenPlans) {
  AddRun("a", 100);
  AddRun("invalid", 900).mutable_result()->add_flags()->set_name("invalid");
  for (const char* machine : {"a", "invalid"}) AddPrice(machine, "on-demand", 1);
  AddPrice("a", "spot", 0.1);
  const v1::Advice advice = Ask("demand: '10 images/s' plans: 'On Demand'");
  EXPECT_THAT(Options(advice), ElementsAre("1 a on-demand: $73.00, 10.0%"));
  EXPECT_THAT(Exclusions(advice), ElementsAre(HasSubstr("invalid: its result is invalid")));
  EXPECT_THAT(Exclusions(Ask("demand: '10 images/s' plans: 'owned'")), Contains(HasSubstr("no owned price")));
  EXPECT_REFUSED(Ask("demand: '10 images/s' across: 'nope'"), "no result has the parameter 'nope'");
}

TEST_F(AdviceTest, DoesNotShareOneTrainingBetweenMachines) {
  SetMetric(AddRun("fast", 1), "epoch_time", 60, "s");
  SetMetric(AddRun("cheap", 1), "epoch_time", 600, "s");
  AddPrice("fast", "on-demand", 20);
  AddPrice("cheap", "on-demand", 1);
  const v1::Advice unhurried = Ask("demand: '90 epochs'");
  EXPECT_DOUBLE_EQ(unhurried.options(0).total_cost(), 15);
  EXPECT_DOUBLE_EQ(unhurried.options(0).seconds(), 15 * 3600);
  const v1::Advice hurried = Ask("demand: '90 epochs' deadline: '12h'");
  ASSERT_EQ(hurried.options_size(), 1);
  EXPECT_DOUBLE_EQ(hurried.options(0).total_cost(), 30);
  EXPECT_THAT(Exclusions(hurried), ElementsAre(HasSubstr("cheap: one training takes")));
}

TEST_F(AdviceTest, SaysWhetherTheWinnerHoldsAcrossTheIntervals) {
  AddRunWithInterval("a", 100, 2);
  AddRunWithInterval("b", 90, 2);
  for (const char* machine : {"a", "b", "c"}) AddPrice(machine, "on-demand", 1);
  EXPECT_EQ(Ask("demand: '10 images/s'").lead(), "clear");
  AddRun("c", 10);
  EXPECT_EQ(Ask("demand: '10 images/s'").lead(), "untested");
  runs.pop_back();
  AddRunWithInterval("c", 80, 30);
  EXPECT_EQ(Ask("demand: '10 images/s'").lead(), "unclear");
}

TEST_F(AdviceTest, RefusesToMixDifferentWorkAndTakesTheNewestJob) {
  AddRun("a", 100, "params { key: 'size' value: '224' }");
  AddRun("a", 10, "params { key: 'size' value: '640' }");
  AddRun("a", 20, "params { key: 'size' value: '640' }").set_job_id(2);
  AddPrice("a", "on-demand", 1, "date: '2026-03-01'");
  EXPECT_REFUSED(Ask("demand: '10 images/s'"), "differ in size");
  EXPECT_REFUSED(Ask("demand: '10 tokens/s'"), "give the demand in images");
  EXPECT_THAT(Options(Ask("demand: '10 images/s' across: 'size'")),
              ElementsAre("1 a on-demand: $73.00, 10.0%"));
  const v1::Advice advice = Ask("demand: '10 images/s'", "params { key: 'size' value: '640' }");
  EXPECT_THAT(Options(advice), ElementsAre("1 a on-demand: $365.00, 50.0%"));
  EXPECT_THAT(advice.notes(), Contains("The prices are 10 days old."));
}

TEST_F(AdviceTest, ScoresByAWeightedGeometricMeanOfTheSharedPoints) {
  for (const auto& [workload, slow, fast] : {std::tuple("x", 10, 40), std::tuple("y", 10, 90)}) {
    AddRun("slow", slow, "", workload);
    AddRun("fast", fast, "", workload);
  }
  AddRun("slow", 1e6, "", "z");
  const v1::Advice advice = Ask("");
  EXPECT_EQ(advice.baseline(), "slow");
  EXPECT_NEAR(advice.scores(0).score().value(), 6, 1e-9);
  EXPECT_THAT(Exclusions(advice), ElementsAre(": z is in no score: no result on fast"));
  EXPECT_NEAR(Ask("weights { key: 'x' value: 2 }").scores(0).score().value(), std::cbrt(4 * 4 * 9), 1e-9);
  EXPECT_NEAR(Ask("baseline: 'fast'").scores(1).score().value(), 1.0 / 6, 1e-9);
  EXPECT_REFUSED(Ask("weights { key: 'w' value: 2 }"), "no result is of the workload 'w'");
  EXPECT_REFUSED(Ask("baseline: 'fst'"), "fast");
}

}  // namespace
}  // namespace regatta
