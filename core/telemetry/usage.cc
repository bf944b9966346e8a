#include "core/telemetry/usage.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/standard/interval.h"
#include "core/metrics/derived.h"
#include "core/metrics/quantity.h"
#include "core/metrics/values.h"
#include "core/types/params.h"

namespace regatta {
namespace {

// Power sensors update a few times a second at best.
constexpr Seconds kShortestMetered = std::chrono::milliseconds(500);

// A counter lags by up to one update at each end of a run, so its error is up to one update's share of the
// run.
constexpr double kFewestUpdates = 5;
constexpr double kFewestUpdatesWithoutFlag = 8;
// Even a counter that updates often is read only ten times a second.
constexpr Seconds kShortestCounted = std::chrono::milliseconds(100);

// In a stretch this many windows long, the readings of power that lie wholly inside it cover over half of it.
constexpr double kWindowsThatSuffice = 4;

// A shorter run may come and go between two samples.
constexpr Seconds kShortestWeighed = std::chrono::milliseconds(300);

struct Meter {
  double watts = 0;
  bool counted = true;
};

// From its energy counter, or else from its power. Absent unless every device has one of them.
std::optional<Meter> ReadMeters(const Recorder& recorder, const std::vector<std::string>& devices) {
  if (devices.empty()) return std::nullopt;
  const auto mean = [&](const std::string& device, const Quantity& what, Seconds shortest) {
    return recorder.measured() < shortest ? 0 : recorder.Mean(device, what).value_or(0);
  };
  Meter total;
  for (const std::string& device : devices) {
    const Seconds update = recorder.LongestWindow(device, quantity::kEnergy).value_or(Seconds::zero());
    const double counted =
        mean(device, quantity::kEnergy, std::max(kFewestUpdates * update, kShortestCounted));
    const double watts = counted > 0 ? counted : mean(device, quantity::kPower, kShortestMetered);
    if (watts <= 0) return std::nullopt;
    total.watts += watts;
    total.counted &= counted > 0;
  }
  return total;
}

std::string ScopeOf(const AssignedDevices& assigned) {
  if (assigned.kind == "cpu") return "CPU packages";
  if (assigned.kind == "mps") return "GPU";
  if (assigned.devices[0].id().starts_with("MIG-")) return "GPU boards, with their other MIG instances";
  return assigned.kind == "hpu" ? "Gaudi cards" : "GPU boards";
}

// `meter` is what was read of the run's devices, if anything. A device without a meter raises no flag,
// nor does one whose probe failed in a run that was long enough.
void FlagIfTooShort(const Recorder& recorder, const std::string& device, const std::optional<Meter>& meter,
                    v1::Result& result) {
  const std::optional<Seconds> update = recorder.LongestWindow(device, quantity::kEnergy);
  const std::optional<Seconds> window = recorder.LongestWindow(device, quantity::kPower);
  if ((meter && !meter->counted) || (!update && !window)) return;
  const Seconds had = update ? recorder.measured() : recorder.MeanStretch();
  const Seconds needed =
      update ? std::max(kFewestUpdatesWithoutFlag * *update, kShortestCounted)
             : std::max(kWindowsThatSuffice * window.value_or(Seconds::zero()), kShortestMetered);
  if (had >= needed || had == Seconds::zero()) return;
  AddFlag(
      result, "short-for-energy",
      fmt::format("{} of measuring is too short for the meter of {}, so {}", FormatQuantity(had.count(), "s"),
                  device, meter ? "its power and energy are rough" : "there is no power or energy"),
      fmt::format("Measure for {:.0f} s or more without a break.", std::ceil(needed.count())));
}

// Whether the power never rose far above its mean. Any stretch of work then drew about that much.
bool IsSteady(const Recorder& recorder, const std::vector<std::string>& devices, double mean_watts) {
  double peak = 0;
  for (const std::string& device : devices)
    peak += recorder.Peak(device, quantity::kPower).value_or(INFINITY);
  return peak <= 1.05 * mean_watts;
}

void AddEnergy(const Recorder& recorder, const AssignedDevices& assigned, v1::Result& result) {
  if (result.metrics().contains("power")) return;
  // On Apple's chips the CPU and the GPU are one part, and each is judged by the whole of it.
  const std::optional<Meter> chip =
      assigned.kind == "cpu" || assigned.kind == "mps" ? ReadMeters(recorder, {"soc"}) : std::nullopt;
  const std::vector<std::string> devices =
      assigned.kind == "cpu" ? std::vector<std::string>{"cpu"} : assigned.Names();
  const std::optional<Meter> meter = chip ? chip : ReadMeters(recorder, devices);
  for (const std::string& device : devices) FlagIfTooShort(recorder, device, meter, result);
  if (!meter) return;
  SetValue(result, "power", meter->watts, "W");
  SetValue(result, "energy", meter->watts * recorder.measured().count(), "J");
  (*result.mutable_environment())["energy_scope"] =
      chip ? "SoC: CPU, GPU and Neural Engine" : ScopeOf(assigned);
  (*result.mutable_environment())["energy_source"] = meter->counted ? "counter" : "integrated power";
  if (recorder.told_a_phase() ||
      IsSteady(recorder, chip ? std::vector<std::string>{"soc"} : devices, meter->watts))
    return;
  (*result.mutable_environment())[kPowerCovers] = "the whole run";
  if (result.metrics().contains("throughput")) {
    AddAssumption(result,
                  "The power is the mean of the whole run and may have varied, so there is no "
                  "work_per_joule. To get it, report "
                  "the phase `measure` when the timed work begins.");
  }
}

void Put(Metrics& metrics, std::string_view name, std::optional<double> value, std::string_view unit) {
  if (!value || metrics.contains(name)) return;
  v1::Metric& metric = metrics[std::string(name)];
  metric.set_value(*value);
  metric.set_unit(unit);
}

std::optional<double> PeakMemory(const Recorder& recorder, const std::string& device) {
  return recorder.span() < kShortestWeighed ? std::nullopt : recorder.Peak(device, quantity::kMemory);
}

void AddDevice(const Recorder& recorder, const v1::Device& device, v1::Result& result) {
  v1::DeviceUse& use = *result.add_devices();
  use.set_name(device.name());
  use.set_id(device.id());
  use.set_model(device.model());
  for (const Quantity& each : {quantity::kUtilization, quantity::kPowerDerivedUtilization,
                               quantity::kTemperature, quantity::kClock, quantity::kPowerCapped}) {
    Put(*use.mutable_metrics(), each.name, recorder.Mean(device.name(), each), each.unit);
  }
  if (const std::optional<Meter> meter = ReadMeters(recorder, {device.name()}))
    Put(*use.mutable_metrics(), "power", meter->watts, "W");
  Put(*use.mutable_metrics(), "peak_memory",
      PeakMemory(recorder, device.name() == "cpu" ? "job" : device.name()), "bytes");
}

// The metric's value on each device of the result. Empty unless all of them have it.
std::vector<double> OfEach(const v1::Result& result, const std::string& name) {
  std::vector<double> values;
  for (const v1::DeviceUse& use : result.devices()) {
    if (!use.metrics().contains(name)) return {};
    values.push_back(use.metrics().at(name).value());
  }
  return values;
}

void AddMeasuredUsage(const Recorder& recorder, const AssignedDevices& assigned, v1::Result& result) {
  AddEnergy(recorder, assigned, result);
  for (const v1::Device& device : assigned.devices) AddDevice(recorder, device, result);
  if (assigned.kind == "cpu") {
    v1::Device cpu;
    cpu.set_name("cpu");
    cpu.set_model(Lookup(result.environment(), "cpu"));
    AddDevice(recorder, cpu, result);
  }

  Metrics& metrics = *result.mutable_metrics();
  for (const Quantity& each : {quantity::kUtilization, quantity::kPowerDerivedUtilization}) {
    const std::vector<double> means = OfEach(result, std::string(each.name));
    if (!means.empty()) Put(metrics, each.name, EstimateMean(means).value, each.unit);
  }
  if (const std::vector<double> peaks = OfEach(result, "peak_memory"); !peaks.empty())
    Put(metrics, "peak_memory", std::ranges::max(peaks), "bytes");
  if (assigned.kind != "cpu") Put(metrics, "peak_host_memory", PeakMemory(recorder, "job"), "bytes");
}

}  // namespace

void AddUsage(const Recorder& recorder, const AssignedDevices& assigned, v1::Result& result) {
  if (result.loads().empty()) AddMeasuredUsage(recorder, assigned, result);

  // Each load draws its own power, which is known only if each was one stretch of measuring.
  const bool is_one_load = result.loads_size() == 1;
  if (!is_one_load && std::cmp_not_equal(recorder.stretches(), result.loads_size())) return;
  for (std::size_t stretch = 0; v1::Load& load : *result.mutable_loads()) {
    const Recorder part = is_one_load ? recorder : recorder.OfStretch(stretch++);
    if (load.result().metrics().empty()) continue;  // It was cut short.
    AddMeasuredUsage(part, assigned, *load.mutable_result());
    if (load.best()) AddMeasuredUsage(part, assigned, result);
    // What describes the meter is the run's to say.
    load.mutable_result()->clear_environment();
    load.mutable_result()->clear_devices();
    if (result.environment().contains(kPowerCovers)) load.mutable_result()->mutable_metrics()->erase("power");
  }
}

}  // namespace regatta
