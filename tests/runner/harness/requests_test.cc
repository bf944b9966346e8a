#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <sstream>

#include "runner/harness/harness.h"

namespace regatta::runner {
namespace {

// Four sequences, each with a prompt of 100 tokens that takes 0.5 s, and 11 tokens of output at 0.1 s a step.
class ScriptedModel final : public Workload, private Generation {
 public:
  ScriptedModel(Seconds& queued, std::int64_t& compilations) : queued_(queued), compilations_(compilations) {}

  Work Step() override {
    queued_ += Seconds(0.1);
    return {.amount = 4, .bytes = 2e9, .samples = 4};
  }
  void Check() override {}
  Generation* generation() override { return this; }

 private:
  std::int64_t steps_per_request() const override { return 10; }
  Work Prefill() override {
    const bool compiles = prefills_++ == 0;
    compilations_ += compiles ? 1 : 0;
    queued_ += Seconds(compiles ? 30 : 0.5);
    return {.amount = 400, .flop = 50e9, .samples = 4};
  }

  Seconds& queued_;
  std::int64_t& compilations_;
  int prefills_ = 0;
};

nlohmann::json MeasureScriptedModel(Seconds duration, bool queues) {
  Seconds clock{};
  Seconds queued{};
  std::int64_t compilations = 0;
  TimingHooks hooks{.now = [&] { return clock; },
                    .synchronize = [&] { clock += std::exchange(queued, {}); },
                    .compilations = [&] { return compilations; }};
  if (queues) hooks.end_step = [] {};
  std::stringstream out;
  std::ostringstream log;
  Events events(out);
  Harness(hooks, {.duration = duration}, "tokens/s", events, log).Run([&] {
    return std::make_unique<ScriptedModel>(queued, compilations);
  });
  nlohmann::json merged = nlohmann::json::object();
  for (std::string line; std::getline(out, line);)
    merged.update(nlohmann::json::parse(line), /*merge_objects=*/true);
  return merged;
}

TEST(Requests, ReportPrefillAndDecodeApartAndLeaveOutOneThatCompiled) {
  using testing::DoubleNear;
  using testing::Each;
  for (const bool queues : {false, true}) {
    const nlohmann::json events = MeasureScriptedModel(Seconds(10), queues);
    const auto metric = [&](const char* name) { return events["metrics"][name]["value"].get<double>(); };
    const auto times = [&](const char* name) {
      return events["distributions"][name]["samples"].get<std::vector<double>>();
    };
    EXPECT_NEAR(metric("prefill_throughput"), 800, 1e-6);
    EXPECT_NEAR(metric("token_throughput"), 44 / 1.5, 1e-6);
    EXPECT_NEAR(metric("flops"), 100, 1e-6);
    EXPECT_NEAR(metric("read_rate"), 20, 1e-6);
    EXPECT_THAT(times("ttft"), testing::AllOf(testing::SizeIs(6), Each(DoubleNear(0.5, 1e-9))));
    EXPECT_THAT(times("tpot"), Each(DoubleNear(0.1, 1e-9)));
    EXPECT_THAT(times("latency"), Each(DoubleNear(1.5, 1e-9)));
  }
}

TEST(Requests, AreAtLeastThreeHoweverShortTheDuration) {
  EXPECT_EQ(MeasureScriptedModel(Seconds(0.01), /*queues=*/false)["distributions"]["ttft"]["samples"].size(),
            3);
}

}  // namespace
}  // namespace regatta::runner
