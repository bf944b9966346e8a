#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <sstream>

#include "runner/harness/harness.h"

namespace regatta::runner {
namespace {

// A step takes 10 ms, and 1 ms more for each sample, up to 8 of them.
class BatchingModel final : public Workload, private Batching {
 public:
  explicit BatchingModel(Seconds& clock) : clock_(clock) {}

  Work Step() override { return Serve(8); }
  void Check() override {}
  Batching* batching() override { return this; }

 private:
  std::vector<std::int64_t> PrepareBatches() override { return UsualBatchSizes(8); }
  Work Serve(std::int64_t samples) override {
    clock_ += Seconds(0.010 + (0.001 * static_cast<double>(samples)));
    return {.amount = 3 * static_cast<double>(samples)};
  }

  Seconds& clock_;
};

// The metrics of the run and of its last load, and that load's latencies as `samples`.
nlohmann::json ServeBatchingModel(const OpenLoop& load, bool queues = false) {
  Seconds clock{};
  TimingHooks hooks{
      .now = [&] { return clock; }, .synchronize = [] {}, .wait = [&](Seconds time) { clock += time; }};
  if (queues) hooks.end_step = [] {};
  std::stringstream out;
  std::ostringstream log;
  Events events(out);
  Harness(hooks, {.load = load}, "words/s", events, log).Run([&] {
    return std::make_unique<BatchingModel>(clock);
  });

  nlohmann::json found;
  for (std::string line; std::getline(out, line);) {
    nlohmann::json event = nlohmann::json::parse(line);
    for (const nlohmann::json& metrics : {event["metrics"], event["load"]["result"]["metrics"]}) {
      for (const auto& [name, metric] : metrics.items()) found[name] = metric["value"];
    }
    if (event.contains("distributions")) found["samples"] = event["distributions"]["latency"]["samples"];
  }
  return found;
}

TEST(Loads, ALoneRequestIsServedAtOnceOrAfterItsLongestWait) {
  EXPECT_NEAR(ServeBatchingModel({.rate = 1, .requests = 1})["samples"][0], 0.011, 1e-9);
  EXPECT_NEAR(ServeBatchingModel({.rate = 1, .requests = 1, .max_wait = Seconds(0.05)})["samples"][0], 0.061,
              1e-9);
}

TEST(Loads, ACpuLeavesRequestsForTheNextStepAndAnAcceleratorPads) {
  const OpenLoop burst{.rate = 1e6, .requests = 7, .max_wait = Seconds(0.001)};
  EXPECT_NEAR(ServeBatchingModel(burst)["samples"][6], 0.001 + 0.014 + 0.012 + 0.011, 1e-4);
  const nlohmann::json padded = ServeBatchingModel(burst, /*queues=*/true);
  EXPECT_NEAR(padded["samples"][6], 0.001 + 0.018, 1e-4);
  EXPECT_DOUBLE_EQ(padded["throughput"], 3 * padded["request_rate"].get<double>()) << "padding is no work";
}

TEST(Loads, BatchingTakesTheHighestRatePastThatOfSingleRequests) {
  const nlohmann::json found = ServeBatchingModel({.limits = ParseLatencyLimits("latency_p99<100ms")});
  EXPECT_GT(found["max_rate"], 350);
  EXPECT_LT(found["max_rate"], 8 / 0.018);
}

}  // namespace
}  // namespace regatta::runner
