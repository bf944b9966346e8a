#include <gmock/gmock.h>

#include <csignal>

#include "agent/attempt/event_collector.h"
#include "core/types/limits.h"

namespace regatta {
namespace {

constexpr int kExitedWithOne = 1 << 8;

v1::Outcome BuildOutcome(const std::string& events, int wait_status = 0,
                         const HostConditions& conditions = {}) {
  EventCollector collector;
  collector.Read(events);
  return collector.BuildOutcome(wait_status, conditions);
}

std::string Metric(const std::string& value) {
  return R"({"metrics": {"score": {"value": )" + value + "}}}\n";
}

TEST(EventCollector, TakesEventsCutAnywhere) {
  EventCollector collector;
  for (const char byte :
       std::string(R"({"environment": {"cpu": "Größe"}, "from_the_future": 1})"
                   "\r\n\n"
                   R"({"steps": {"unit": "x/s", "warmup": 1, "seconds": [9, 2], "work": [8, 8]}})")) {
    collector.Read({&byte, 1});
  }
  const v1::Outcome outcome = collector.BuildOutcome(0, {});
  EXPECT_EQ(outcome.result().environment().at("cpu"), "Größe");
  EXPECT_EQ(outcome.result().metrics().at("throughput").value(), 4);
  EXPECT_EQ(outcome.steps().seconds_size(), 2);
}

TEST(EventCollector, GivesEachLoadItsOwnSamplesAndTheRunThoseOfTheBest) {
  std::string events;
  for (const auto& [samples, best] : {std::pair("1, 1", "false"), {"2, 2, 2", "true"}, {"3, 3", "false"}}) {
    events += std::string(R"({"distributions": {"ttft": {"unit": "s", "samples": [)") + samples +
              R"(]}}, "load": {"best": )" + best + "}}\n";
  }
  const v1::Outcome outcome = BuildOutcome(events);
  EXPECT_EQ(outcome.result().metrics().at("ttft_p50").value(), 2);
  EXPECT_EQ(outcome.steps().distributions().at("ttft").samples_size(), 3);
  EXPECT_FALSE(outcome.result().loads(0).best());
  EXPECT_EQ(outcome.result().loads(2).result().metrics().at("ttft_p50").value(), 3);
}

TEST(EventCollector, PassesOnEveryPhaseOfOneRead) {
  EventCollector collector;
  for (const std::string phase : {"measure", "measure", "check", "measure"})
    collector.Read(R"({"progress": {"phase": ")" + phase + "\"}}\n");
  std::vector<std::string> phases;
  while (const auto progress = collector.TakeProgress()) phases.push_back(progress->phase());
  EXPECT_THAT(phases, testing::ElementsAre("measure", "check", "measure"));
}

TEST(EventCollector, KeepsSeveralDistributionsApartAndAppendsToEach) {
  const v1::Outcome outcome = BuildOutcome(
      R"({"distributions": {"ttft": {"unit": "ms", "samples": [1, 2, 3, 4, 5]}, "tpot": {"unit": "s", "better": "Lower", "samples": [7, 9]}}})"
      "\n"
      R"({"distributions": {"ttft": {"unit": "s", "samples": [0.006, 0.007, 0.008, 0.009, 0.1]}}})");
  const v1::Result& result = outcome.result();
  EXPECT_DOUBLE_EQ(result.metrics().at("ttft_p50").value(), 0.005);
  EXPECT_DOUBLE_EQ(result.metrics().at("ttft_p90").value(), 0.009);
  EXPECT_FALSE(result.metrics().contains("ttft_p99"));
  EXPECT_DOUBLE_EQ(result.distributions().at("ttft").mean(), 0.0145);
  EXPECT_EQ(result.metrics().at("tpot_p50").better(), "lower");
  EXPECT_THAT(outcome.steps().distributions().at("tpot").samples(), testing::ElementsAre(7, 9));
}

TEST(EventCollector, NamesWhatIsWrongWithADistributionOrADirection) {
  for (const auto& [events, cause] :
       {std::pair(R"({"distributions": {"a b": {}}})", "small letters"),
        {R"({"distributions": {"a": {"samples": ["NaN"]}}})", "not finite"},
        {"{\"distributions\": {\"a\": {\"unit\": \"s\"}}}\n{\"distributions\": {\"a\": {\"unit\": \"W\"}}}",
         "cannot take samples in 'W'"},
        {R"({"metrics": {"a": {"value": 1, "better": "up"}}})", "higher, lower or neither, not 'up'"}}) {
    EXPECT_THAT(BuildOutcome(events).message(), testing::HasSubstr(cause));
  }
}

TEST(EventCollector, AChildThatDidNotExitCleanlyHasNoResult) {
  EXPECT_EQ(BuildOutcome(Metric("1"), SIGSEGV).reason(), "crashed");
  EXPECT_EQ(BuildOutcome(Metric("1"), kExitedWithOne).message(), "the runner exited with status 1");
  EXPECT_FALSE(BuildOutcome(Metric("1"), kExitedWithOne).has_result());
}

TEST(EventCollector, NeverTurnsWhatIsMissingOrMalformedIntoANumber) {
  EXPECT_EQ(BuildOutcome("").reason(), "no-result");
  for (const std::string& events :
       {Metric("\"NaN\""), Metric("\"Infinity\""), Metric("1") + "oops\n", Metric("1,5"),
        std::string(limits::kEventBytes + 1, ' '),
        std::string(R"({"steps": {"warmup": 1, "seconds": [1], "work": [1]}})")}) {
    EXPECT_EQ(BuildOutcome(events).reason(), "bad-result") << events.substr(0, 80);
  }
}

TEST(EventCollector, SkipWhatTheRunnerCannotDo) {
  const v1::Outcome outcome = BuildOutcome(R"({"failure": {"reason": "unsupported", "message": "no tf32"}})"
                                           "\n",
                                           kExitedWithOne);
  EXPECT_EQ(outcome.state(), v1::RUN_STATE_SKIPPED);
  EXPECT_EQ(outcome.message(), "no tf32");
}

TEST(EventCollector, AreFlaggedWhenTheQuotaRanOut) {
  EXPECT_EQ(BuildOutcome(Metric("1"), 0, {.throttled_periods = 17}).result().flags(0).name(), "throttled");
}

TEST(EventCollector, AppendLatenciesWhetherTheyComeBeforeOrAfterTheSteps) {
  const v1::Outcome outcome = BuildOutcome(R"({"steps": {"latencies": [3]}}
{"steps": {"seconds": [9], "work": [9]}}
{"steps": {"unit": "x/s", "seconds": [2, 2], "work": [100, 100], "pooled": true, "latencies": [1]}}
{"steps": {"latencies": [2, 4]}})");
  EXPECT_THAT(outcome.steps().latencies(), testing::ElementsAre(3, 1, 2, 4));
  EXPECT_THAT(outcome.steps().seconds(), testing::ElementsAre(2, 2));
  EXPECT_EQ(outcome.result().metrics().at("throughput").value(), 50);
  EXPECT_EQ(outcome.result().metrics().at("latency_p50").value(), 2);
}

TEST(EventCollector, KeepEachCandidateOnceInTheOrderOfTheTrials) {
  const std::string rank = R"({"candidate": {"name": "fused", "rate": 5, "unit": "x/s"}}
{"candidate": {"name": "compiled", "note": "no compiler"}}
)";
  const v1::Result result = BuildOutcome(rank + rank + Metric("1")).result();
  ASSERT_EQ(result.candidates_size(), 2);
  EXPECT_EQ(result.candidates(0).rate(), 5);
  EXPECT_FALSE(result.candidates(1).has_rate());
  EXPECT_EQ(result.candidates(1).note(), "no compiler");
  EXPECT_EQ(BuildOutcome(Metric("1") + R"({"candidate": {"name": "a", "rate": "NaN"}})").reason(),
            "bad-result");
}

TEST(EventCollector, BoundCandidatesAndLatencies) {
  std::string candidates;
  for (int i = 0; i <= limits::kCandidates; ++i)
    candidates += R"({"candidate": {"name": ")" + std::to_string(i) + "\"}}\n";
  EXPECT_THAT(BuildOutcome(candidates).message(), testing::HasSubstr("past 100 candidates"));
  std::string latencies = R"({"steps": {"latencies": [1)";
  for (int i = 0; i < limits::kSteps / 2; ++i) latencies += ",1";
  latencies += "]}}\n";
  EXPECT_EQ(BuildOutcome(latencies).state(), v1::RUN_STATE_SUCCEEDED);
  EXPECT_THAT(BuildOutcome(latencies + latencies).message(), testing::HasSubstr("past 131072 latencies"));
}

}  // namespace
}  // namespace regatta
