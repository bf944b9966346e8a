#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>
#include <functional>

#include "core/metrics/derived.h"
#include "core/metrics/values.h"
#include "core/results/cpu_fallback.h"
#include "core/telemetry/telemetry_flags.h"
#include "core/telemetry/usage.h"
#include "tests/support/messages.h"

namespace regatta {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

AssignedDevices DevicesOf(const std::string& device, const std::string& devices = "") {
  const auto agent = FromText<v1::Agent>(R"pb(
    devices { name: "cuda:0" visible_as: "GPU-a" memory: 17179869184 }
    devices { name: "cuda:1" visible_as: "GPU-b" }
    devices { name: "hpu:0" visible_as: "5" }
    devices { name: "hpu:1" visible_as: "6" }
    devices { name: "xla:0" visible_as: "0" }
    devices { name: "xla:1" visible_as: "1" })pb");
  v1::Task task;
  task.set_device(device);
  (*task.mutable_params())["devices"] = devices;
  return {agent, task};
}

// A recorder with a clock that the test turns.
class Recording : public testing::Test {
 protected:
  // Ten samples a second.
  void Pass(double seconds, const std::function<Samples()>& read) {
    for (int i = 0; i < std::lround(seconds * 10); ++i) {
      now.awake += Seconds(0.1);
      now.elapsed += Seconds(0.1);
      recorder.Add(read(), now);
    }
  }

  void Pass(double seconds, const Samples& samples) {
    Pass(seconds, [&] { return samples; });
  }

  double Usage(const std::string& metric, const std::string& device = "cuda",
               const std::string& devices = "") {
    result.clear_metrics();
    result.clear_devices();
    AddUsage(recorder, DevicesOf(device, devices), result);
    return ValueOf(result.metrics(), metric).value_or(-1);
  }

  std::vector<std::string> Flags(const std::string& device = "cuda") {
    result.clear_flags();
    AddTelemetryFlags(recorder, DevicesOf(device), result);
    std::vector<std::string> names;
    for (const v1::Flag& flag : result.flags()) names.push_back(flag.name());
    return names;
  }

  Instant now;
  Recorder recorder{now};
  v1::Result result;
};

TEST_F(Recording, CoversOnlyTheMeasuredPhases) {
  Pass(2, Samples{{"cuda:0", quantity::kPower, 999}});
  for (const auto& [phase, watts] :
       {std::pair("setup", 30.0), {"measure", 200}, {"validate", 90}, {"measure", 100}, {"check", 30}}) {
    recorder.EnterPhase(phase, now);
    Pass(2, Samples{{"cuda:0", quantity::kPower, watts}});
  }
  EXPECT_NEAR(Usage("energy"), 600, 1e-6);
}

TEST_F(Recording, GivesEachLoadItsOwnPowerAndTheRunThatOfTheBest) {
  for (const auto& [watts, tokens] : {std::pair(100.0, 50.0), {300, 600}, {400, 500}}) {
    recorder.EnterPhase("warmup", now);
    Pass(2, Samples{{"cuda:0", quantity::kPower, 999}});
    recorder.EnterPhase("measure", now);
    Pass(2, Samples{{"cuda:0", quantity::kPower, watts}});
    v1::Load& load = *result.add_loads();
    load.set_best(watts == 300);
    SetValue(*load.mutable_result(), "token_throughput", tokens, "tokens/s");
  }
  EXPECT_NEAR(Usage("power"), 300, 1e-6);
  DeriveMetrics(result);
  EXPECT_NEAR(result.loads(0).result().metrics().at("energy_per_token").value(), 2, 1e-6);
  EXPECT_NEAR(result.loads(2).result().metrics().at("energy_per_token").value(), 0.8, 1e-6);

  result.add_loads();
  EXPECT_EQ(Usage("power"), -1) << "four loads cannot be matched with three stretches";
}

TEST_F(Recording, GivesNoWorkPerJouleIfThePowerVariedAndNoPhaseWasReported) {
  for (const auto& [watts, work_per_joule] : {std::pair(50.0, 20.0), {250, -1}}) {
    Pass(2, Samples{{"cuda:0", quantity::kPower, watts}});
    Usage("power");
    SetValue(result, "throughput", 1000, "x/s");
    DeriveMetrics(result);
    EXPECT_NEAR(ValueOf(result.metrics(), "work_per_joule").value_or(-1), work_per_joule, 1e-6);
  }
}

TEST_F(Recording, LeavesTheTrialsOfTuningOutOfThePeakOfMemory) {
  recorder.EnterPhase("tune", now);
  Pass(1, {{"cuda:0", quantity::kMemory, 9000}});
  recorder.EnterPhase("measure", now);
  Pass(1, {{"cuda:0", quantity::kMemory, 2000}});
  EXPECT_EQ(Usage("peak_memory"), 2000);
}

TEST_F(Recording, IntegratesPowerWhereThereIsNoCounter) {
  Pass(10, Samples{{"cuda:0", quantity::kPower, 200}});
  EXPECT_NEAR(Usage("energy"), 2000, 1e-6);
  EXPECT_EQ(result.environment().at("energy_source"), "integrated power");
  EXPECT_EQ(result.environment().at("energy_scope"), "GPU boards");
}

TEST_F(Recording, PassesOverACounterThatDropsOrLeaps) {
  double joules = 5e6;
  const auto read = [&] {
    return Samples{{"cuda:0", quantity::kEnergy, joules += 20}, {"cuda:0", quantity::kPower, 190}};
  };
  Pass(4, read);
  joules = 0;
  Pass(3, read);
  joules = 5e6;
  Pass(3, read);
  EXPECT_NEAR(Usage("energy"), 2000, 1e-3);
  EXPECT_EQ(result.environment().at("energy_source"), "counter");
}

// A card that goes from 50 W to 400 W as measuring starts, and reports its mean over the last second.
class LaggingPower : public Recording {
 protected:
  void Measure(double seconds) {
    double busy = 0;
    const auto read = [&] {
      return Samples{{"cuda:0", quantity::kPower, 50 + (350 * std::min(busy, 1.0)), Seconds(1)}};
    };
    recorder.EnterPhase("setup", now);
    Pass(2, read);
    recorder.EnterPhase("measure", now);
    Pass(seconds, [&] {
      busy += 0.1;
      return read();
    });
    recorder.EnterPhase("check", now);
    Pass(1, Samples{{"cuda:0", quantity::kPower, 50, Seconds(1)}});
  }
};

TEST_F(LaggingPower, GivesAShorterRunAFlagAndNoEnergy) {
  Measure(0.8);
  EXPECT_EQ(Usage("energy"), -1);
  EXPECT_FALSE(result.devices(0).metrics().contains("power"));
  ASSERT_EQ(result.flags_size(), 1);
  EXPECT_EQ(result.flags(0).name(), "short-for-energy");
}

TEST_F(LaggingPower, CountsInALongerRunOnlyOnceItsWindowLiesWithinIt) {
  Measure(1.5);
  EXPECT_NEAR(Usage("energy"), 600, 1e-6);
  EXPECT_THAT(result.flags(), IsEmpty());
}

TEST_F(LaggingPower, GivesNoEnergyForManyShortEpochs) {
  for (int epoch = 0; epoch < 20; ++epoch) Measure(0.5);
  EXPECT_EQ(Usage("energy"), -1);
  EXPECT_EQ(result.flags().at(0).name(), "short-for-energy");
}

TEST_F(Recording, TakesAShortRunsEnergyFromTheCounterOnceThatHasMovedOftenEnough) {
  double joules = 0;
  const auto read = [&] {
    return Samples{{"cuda:0", quantity::kEnergy, joules += 40, Seconds(0.1)},
                   {"cuda:0", quantity::kPower, 90, Seconds(1)},
                   {"cpu", quantity::kEnergy, joules / 10}};
  };
  const auto power_and_flags = [&](const std::string& device) {
    result.clear_flags();
    const std::int64_t watts = std::lround(Usage("power", device));
    return fmt::format("{} W, {} flags", watts, result.flags_size());
  };
  Pass(0.3, read);
  EXPECT_EQ(power_and_flags("cuda"), "-1 W, 1 flags");
  EXPECT_EQ(power_and_flags("cpu"), "40 W, 0 flags");
  EXPECT_EQ(power_and_flags("xla"), "-1 W, 0 flags");  // It has no meter.
  Pass(0.3, read);
  EXPECT_EQ(power_and_flags("cuda"), "400 W, 1 flags");
  Pass(0.3, read);
  EXPECT_EQ(power_and_flags("cuda"), "400 W, 0 flags");
}

TEST_F(Recording, CountsTheJobsOwnDevicesAndAllOfThem) {
  Pass(2, Samples{{"cuda:0", quantity::kPower, 50},
                  {"cuda:1", quantity::kPower, 300},
                  {"xla:0", quantity::kPower, 1},
                  {"cpu", quantity::kPower, 21},
                  {"platform", quantity::kPower, 25}});
  EXPECT_NEAR(Usage("power", "cuda:1"), 300, 1e-6);
  EXPECT_NEAR(Usage("power", "cuda", "2"), 350, 1e-6);
  EXPECT_NEAR(Usage("power", "cpu"), 21, 1e-6);
  EXPECT_EQ(Usage("power", "xla", "2"), -1);
}

TEST(Grants, ShowAChildOnlyItsOwnDevices) {
  EXPECT_EQ(DevicesOf("cuda:1").Variables().at("CUDA_VISIBLE_DEVICES"), "GPU-b");
  EXPECT_EQ(DevicesOf("cuda", "2").Variables().at("CUDA_VISIBLE_DEVICES"), "GPU-a,GPU-b");
  EXPECT_EQ(DevicesOf("cpu").Variables().at("CUDA_VISIBLE_DEVICES"), "");
  EXPECT_EQ(DevicesOf("hpu:0").Variables().at("HABANA_VISIBLE_MODULES"), "5");
  EXPECT_EQ(DevicesOf("hpu:0").Variables().at("HLS_MODULE_ID"), "5");
  EXPECT_FALSE(DevicesOf("hpu", "2").Variables().contains("HLS_MODULE_ID"));
  EXPECT_EQ(DevicesOf("xla:1").Variables().at("TPU_VISIBLE_CHIPS"), "1");
  EXPECT_FALSE(DevicesOf("xla", "2").Variables().contains("TPU_VISIBLE_CHIPS"));
}

TEST_F(Recording, LeavesMissingValuesOutOfItsMeans) {
  Pass(8, Samples{{"cuda:0", quantity::kUtilization, 0.5}, {"cuda:0", quantity::kPower, NAN}});
  Pass(2, Samples{{"cuda:0", quantity::kPower, 100}});
  EXPECT_NEAR(Usage("utilization"), 0.5, 1e-9);
  EXPECT_EQ(Usage("power"), -1);
}

TEST_F(Recording, ChargesNothingForASleepAndShowsTheGap) {
  Pass(10, Samples{{"soc", quantity::kPower, 20}});
  now.elapsed += std::chrono::hours(1);
  Pass(10, Samples{{"soc", quantity::kPower, 20}});
  EXPECT_NEAR(Usage("energy", "cpu"), 400, 1e-6);
  EXPECT_THAT(Flags("cpu"), ElementsAre("interrupted"));
  const v1::Telemetry telemetry = recorder.ToProto();
  EXPECT_NEAR(telemetry.series(0).seconds(100) - telemetry.series(0).seconds(99), 3600.1, 0.01);
  EXPECT_EQ(telemetry.phases(1).name(), "asleep");
}

TEST_F(Recording, StaysSmallForADayAndCountsWhatItPooled) {
  Pass(43'200, Samples{{"cuda:0", quantity::kPower, 100}});
  Pass(43'200, Samples{{"cuda:0", quantity::kPower, 300}});
  const v1::Telemetry telemetry = recorder.ToProto();
  EXPECT_LT(telemetry.ByteSizeLong(), 10'000);
  EXPECT_EQ(telemetry.series(0).samples_size() + telemetry.pooled_samples(), 864'000);
  EXPECT_EQ(telemetry.series(0).samples(0), 100);
  EXPECT_EQ(*telemetry.series(0).samples().rbegin(), 300);
  EXPECT_NEAR(Usage("power"), 200, 0.01);
}

TEST_F(Recording, FlagsASpillOnlyUnderWsl2) {
  SetValue(result, "peak_allocated_memory", 30 * 0x1p30, "bytes");
  EXPECT_THAT(Flags(), IsEmpty());
  (*result.mutable_environment())["virtualization"] = "wsl2";
  EXPECT_THAT(Flags(), ElementsAre("spilled-to-host"));
  EXPECT_THAT(result.flags(0).detail(), HasSubstr("30.00 GiB on a card of 16.00 GiB"));
}

TEST_F(Recording, FlagsACardThatIsFullButForItsDriversShareUnderWsl2) {
  (*result.mutable_environment())["virtualization"] = "wsl2";
  Pass(1, Samples{{"cuda:0", quantity::kMemory, 15 * 0x1p30}});
  EXPECT_THAT(Flags(), IsEmpty());
  Pass(1, Samples{{"cuda:0", quantity::kMemory, 15.5 * 0x1p30}});
  EXPECT_THAT(Flags(), ElementsAre("spilled-to-host"));
}

TEST_F(Recording, FlagsNothingThatTheJobItselfDoes) {
  Pass(2, Samples{{"cpu", quantity::kUtilization, 0.95},
                  {"job", quantity::kUtilization, 0.9},
                  {"cuda:0", quantity::kPowerCapped, 1},
                  {"cuda:1", quantity::kThrottled, 1},
                  {"platform", quantity::kOnBattery, 0}});
  EXPECT_THAT(Flags(), IsEmpty());
}

TEST_F(Recording, FlagsHeatNeighboursAndABattery) {
  Pass(2, Samples{{"cpu", quantity::kUtilization, 0.95},
                  {"job", quantity::kUtilization, 0.5},
                  {"cuda:0", quantity::kThrottled, 1},
                  {"platform", quantity::kOnBattery, 1}});
  EXPECT_THAT(Flags(), ElementsAre("throttled", "noisy-neighbour", "on-battery"));
}

v1::Outcome Watched(const std::string& output, const std::string& device) {
  CpuFallbackDetector watch;
  for (const char byte : std::string(2000, '.') + output) watch.Read({&byte, 1});
  auto outcome = FromText<v1::Outcome>("state: RUN_STATE_SUCCEEDED result { metrics { key: 'throughput' } }");
  watch.Judge(device, outcome);
  return outcome;
}

TEST(Fallbacks, OfOneOperatorAreFlaggedWithItsName) {
  const v1::Outcome outcome = Watched(
      "\xff UserWarning: The operator 'aten::grid_sampler_2d_backward' is not currently supported on the "
      "MPS backend and will fall back to run on the CPU.",
      "mps");
  EXPECT_EQ(outcome.result().flags(0).name(), "cpu-fallback");
  EXPECT_THAT(outcome.result().flags(0).detail(), HasSubstr("aten::grid_sampler_2d_backward"));
}

TEST(Fallbacks, OfAWholeJobAreNoResultForTheDevice) {
  const std::string warning = "WARNING: No GPU/TPU found, falling back to CPU.\n";
  EXPECT_FALSE(Watched(warning, "xla").has_result());
  EXPECT_EQ(Watched(warning, "xla").reason(), "cpu-fallback");
  EXPECT_TRUE(Watched(warning, "cpu").has_result());
}

}  // namespace
}  // namespace regatta
