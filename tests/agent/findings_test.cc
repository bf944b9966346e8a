#include <gmock/gmock.h>

#include <csignal>

#include "agent/findings.h"
#include "core/limits.h"

namespace regatta {
namespace {

constexpr int kExitedWithOne = 1 << 8;

v1::Outcome Conclude(const std::string& events, int wait_status = 0,
                     const Circumstances& circumstances = {}) {
  Findings findings;
  findings.Read(events);
  return findings.Conclude(wait_status, circumstances);
}

std::string Metric(const std::string& value) {
  return R"({"metrics": {"score": {"value": )" + value + "}}}\n";
}

TEST(Findings, SurviveBeingCutAnywhere) {
  Findings findings;
  for (const char byte :
       std::string(R"({"environment": {"cpu": "Größe"}, "from_the_future": 1})"
                   "\r\n\n"
                   R"({"steps": {"unit": "x/s", "warmup": 1, "seconds": [9, 2], "work": [8, 8]}})")) {
    findings.Read({&byte, 1});
  }
  const v1::Outcome outcome = findings.Conclude(0, {});
  EXPECT_EQ(outcome.result().environment().at("cpu"), "Größe");
  EXPECT_EQ(outcome.result().metrics().at("throughput").value(), 4);
  EXPECT_EQ(outcome.steps().seconds_size(), 2);
}

TEST(Findings, OfAChildThatDidNotExitCleanlyAreNoResult) {
  EXPECT_EQ(Conclude(Metric("1"), SIGSEGV).reason(), "crashed");
  EXPECT_EQ(Conclude(Metric("1"), kExitedWithOne).message(), "the runner exited with status 1");
  EXPECT_FALSE(Conclude(Metric("1"), kExitedWithOne).has_result());
}

TEST(Findings, NeverTurnWhatIsMissingOrMalformedIntoANumber) {
  EXPECT_EQ(Conclude("").reason(), "no-result");
  for (const std::string& events :
       {Metric("\"NaN\""), Metric("\"Infinity\""), Metric("1") + "oops\n", Metric("1,5"),
        std::string(limits::kEventBytes + 1, ' '),
        std::string(R"({"steps": {"warmup": 1, "seconds": [1], "work": [1]}})")}) {
    EXPECT_EQ(Conclude(events).reason(), "bad-result") << events.substr(0, 80);
  }
}

TEST(Findings, SkipWhatTheRunnerCannotDo) {
  const v1::Outcome outcome = Conclude(R"({"failure": {"reason": "unsupported", "message": "no tf32"}})"
                                       "\n",
                                       kExitedWithOne);
  EXPECT_EQ(outcome.state(), v1::RUN_STATE_SKIPPED);
  EXPECT_EQ(outcome.message(), "no tf32");
}

TEST(Findings, AreFlaggedWhenTheQuotaRanOut) {
  EXPECT_EQ(Conclude(Metric("1"), 0, {.throttled_periods = 17}).result().flags(0).name(), "throttled");
}

}  // namespace
}  // namespace regatta
