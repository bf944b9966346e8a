#include "core/telemetry/telemetry_flags.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/metrics/quantity.h"
#include "core/metrics/values.h"
#include "core/telemetry/device_errors.h"
#include "core/types/params.h"

namespace regatta {
namespace {

constexpr double kThrottledShare = 0.02;
constexpr double kStolenShare = 0.05;
constexpr double kNeighboursShare = 0.15;
// The kernel counts CPU time in hundredths of a second.
constexpr Seconds kShortestJudged = std::chrono::seconds(1);
// A card counts as full at this share of its memory, since its driver keeps a few percent.
constexpr double kFullShare = 0.95;

void JudgeThrottling(const Recorder& recorder, const AssignedDevices& assigned, v1::Result& result) {
  std::vector<std::string> devices = assigned.Names();
  devices.insert(devices.end(), {"soc", "cpu"});
  for (const std::string& device : devices) {
    if (const double share = recorder.Mean(device, quantity::kThrottled).value_or(0);
        share > kThrottledShare) {
      AddFlag(result, "throttled",
              fmt::format("{} was slowed by heat or its power supply for {:.0f}% of the time", device,
                          100 * share),
              "Check its cooling and its power supply, and let it cool between runs.");
    }
  }
}

void JudgeNeighbours(const Recorder& recorder, const AssignedDevices& assigned, v1::Result& result) {
  for (const std::string& device : assigned.Names()) {
    if (recorder.First(device, quantity::kProcesses).value_or(0) > 0) {
      AddFlag(result, "noisy-neighbour", fmt::format("another process was on {} when the run began", device),
              "Stop it, or choose another card.");
    }
  }
  if (recorder.measured() < kShortestJudged) return;
  if (const double stolen = recorder.Mean("cpu", quantity::kSteal).value_or(0); stolen > kStolenShare) {
    AddFlag(result, "noisy-neighbour",
            fmt::format("the hypervisor took {:.0f}% of the CPUs' time", 100 * stolen),
            "Use a dedicated instance, or compare with `regatta ab`.");
  }
  const std::optional<double> all = recorder.Mean("cpu", quantity::kUtilization);
  const std::optional<double> own = recorder.Mean("job", quantity::kUtilization);
  if (all && own && *all - *own > kNeighboursShare) {
    AddFlag(result, "noisy-neighbour",
            fmt::format("other processes took {:.0f}% of the CPUs' time", 100 * (*all - *own)),
            "Stop other work on the machine.");
  }
}

// Under WSL2, Windows backs a full card with the host's memory, so the run slows down where it would have
// failed.
void JudgeSpill(const Recorder& recorder, const AssignedDevices& assigned, v1::Result& result) {
  if (Lookup(result.environment(), "virtualization") != "wsl2") return;
  for (const v1::Device& device : assigned.devices) {
    const auto size = static_cast<double>(device.memory());
    const double wanted = std::max(ValueOf(result.metrics(), "peak_allocated_memory").value_or(0),
                                   recorder.Peak(device.name(), quantity::kProcessMemory).value_or(0));
    if (size == 0 ||
        (wanted <= size && recorder.Peak(device.name(), quantity::kMemory).value_or(0) < kFullShare * size))
      continue;
    AddFlag(result, "spilled-to-host",
            wanted > size ? fmt::format("it allocated {} on a card of {}", FormatQuantity(wanted, "bytes"),
                                        FormatQuantity(size, "bytes"))
                          : fmt::format("{} was full, and WSL2 then spills to host memory", device.name()),
            "Lower the batch.");
  }
}

}  // namespace

void AddTelemetryFlags(const Recorder& recorder, const AssignedDevices& assigned, v1::Result& result) {
  JudgeThrottling(recorder, assigned, result);
  JudgeNeighbours(recorder, assigned, result);
  JudgeSpill(recorder, assigned, result);
  if (const std::string errors = DescribeDeviceErrors(recorder, assigned.Names()); !errors.empty())
    AddFlag(result, "device-errors", errors, "Check the machine with `regatta health`, and run it again.");
  if (recorder.Peak("platform", quantity::kOnBattery).value_or(0) > 0) {
    AddFlag(result, "on-battery", "the machine ran on its battery",
            "Plug it in, or start the agent with --only-when ac-power.");
  }
  if (recorder.asleep() > Seconds::zero()) {
    AddFlag(result, "interrupted",
            fmt::format("the machine slept for {}", FormatQuantity(recorder.asleep().count(), "s")),
            "Keep it awake with caffeinate or systemd-inhibit, and run it again.");
  }
}

std::string LostDevice(const Recorder& recorder, const AssignedDevices& assigned) {
  for (const std::string& device : assigned.Names()) {
    if (recorder.Peak(device, quantity::kLost).value_or(0) > 0) return device;
  }
  return "";
}

}  // namespace regatta
