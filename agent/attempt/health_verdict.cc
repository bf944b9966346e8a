#include "agent/attempt/health_verdict.h"

#include <absl/strings/numbers.h>
#include <fmt/format.h>
#include <google/protobuf/util/json_util.h>

#include <algorithm>

#include "agent/sampling/monitor.h"
#include "base/error.h"
#include "core/health/expected_hardware.h"
#include "core/health/judge.h"
#include "core/metrics/values.h"
#include "core/plan/devices.h"
#include "core/telemetry/device_errors.h"
#include "core/types/workload_names.h"
#include "system/files.h"

namespace regatta {
namespace {

constexpr const char* kAcceptedFile = "accepted-health.json";

v1::ExpectedHardware ReadAccepted(const std::filesystem::path& file) {
  v1::ExpectedHardware accepted;
  const std::optional<std::string> text = ReadFile(file);
  if (!text && std::filesystem::exists(file)) throw SystemError("read " + file.string());
  if (text &&
      !google::protobuf::util::JsonStringToMessage(*text, &accepted, {.ignore_unknown_fields = true}).ok())
    throw Failed("{} is damaged; delete it, and accept the machine again", file.string());
  return accepted;
}

// What was accepted of a device that this check did not measure stays, as long as the machine has it.
void Accept(const std::filesystem::path& file, const FoundHardware& found, v1::HealthReport& report) {
  v1::ExpectedHardware accepted = ExpectedFrom({&report, 1});
  const v1::ExpectedHardware earlier = ReadAccepted(file);
  for (const auto& entry : earlier.devices()) {
    const bool is_present = entry.model() == found.cpu ||
                            std::ranges::count(found.accelerators, entry.model(), &v1::Device::model) > 0;
    if (is_present &&
        std::ranges::count(accepted.devices(), entry.model(), &v1::ExpectedHardware::Entry::model) == 0)
      *accepted.add_devices() = entry;
  }
  std::string text;
  if (!google::protobuf::util::MessageToJsonString(accepted, &text, {.add_whitespace = true}).ok())
    throw Failed("the accepted values cannot be written");
  ReplaceFile(file, text);
  report.set_accepted(true);
}

// The earlier accepted values are replaced, so they cannot fail this check. It warns if they would have.
void JudgeAndAccept(const std::filesystem::path& file, const FoundHardware& found,
                    HealthReferences references, v1::HealthReport& report) {
  v1::HealthReport against_earlier = report;
  JudgeHealth(found, references, against_earlier);
  references.accepted.Clear();
  JudgeHealth(found, references, report);
  if (!WhyNoGoodValues(report).empty()) return;
  Accept(file, found, report);
  for (v1::DeviceHealth& device : *report.mutable_devices()) {
    for (HealthCheck& check : *device.mutable_checks()) {
      if (check.has_value() && !check.has_expected()) check.clear_remedy();  // It advises --accept.
    }
  }
  if (against_earlier.verdict() != health::kFail) return;
  AddCheck(*report.mutable_devices(0), "accepted_run", health::kWarn,
           "it fails against the values that this check has replaced: " + SummarizeHealth(against_earlier),
           "Unless the machine was changed on purpose, repair it and accept it again.");
  if (IsWorseVerdict(health::kWarn, report.verdict())) report.set_verdict(health::kWarn);
}

void AddReadings(const Recorder& recorder, v1::DeviceHealth& device) {
  const std::string& name = device.device();
  const auto set = [&](std::string_view key, std::optional<double> value) {
    if (value) (*device.mutable_values())[std::string(key)] = *value;
  };
  for (const Quantity& each : {quantity::kPcieWidth, quantity::kPcieGeneration, quantity::kTemperature,
                               quantity::kNeedsReset, quantity::kRemapFailed})
    set(each.name, recorder.Peak(name, each));
  for (const Quantity& each :
       {quantity::kFabricLinks, quantity::kPowerLimit, quantity::kDefaultPowerLimit, quantity::kXid})
    set(each.name, recorder.Last(name, each));
  for (const Quantity& each : {quantity::kThrottled, quantity::kPowerCapped, quantity::kClock})
    set(each.name, recorder.Mean(name, each));
  for (const ErrorCounter& counter : kErrorCounters) {
    if (recorder.First(name, counter.quantity))
      set(counter.quantity.name, RiseOf(recorder, name, counter.quantity));
  }
  set("earlier_ecc_uncorrected", recorder.First(name, quantity::kEccUncorrected));
  set("highest_clock", recorder.Peak(name, quantity::kClock));
  set("processes", recorder.First(name, quantity::kProcesses));
  if (recorder.Peak(name, quantity::kLost) > 0)
    AddCheck(device, "lost", health::kFail, "it fell off the bus, or needs a reset",
             "Restart the machine. If this returns, have the card replaced.");
}

bool CanCheckKind(const v1::Agent& agent, const std::string& kind) {
  return std::ranges::any_of(agent.runtimes(), [&](const v1::Runtime& runtime) {
    return std::ranges::count(runtime.devices(), kind) > 0 &&
           std::ranges::count(runtime.workloads(), kHealth, &v1::Workload::name) > 0;
  });
}

// An accelerator that was not measured is listed too, unless the user asked for another device.
void AddAccelerators(const v1::Agent& agent, const v1::Task& task, v1::HealthReport& report) {
  for (const v1::Device& card : agent.devices()) {
    const auto measured =
        std::ranges::find(*report.mutable_devices(), card.name(), &v1::DeviceHealth::device);
    if (measured != report.mutable_devices()->end()) {
      if (card.memory() > 0) (*measured->mutable_values())["memory"] = static_cast<double>(card.memory());
      (*measured->mutable_values())["alike_devices"] =
          static_cast<double>(std::ranges::count(agent.devices(), card.model(), &v1::Device::model));
      continue;
    }
    const bool is_drained = task.device() == KindOf(card.name());
    if (!is_drained && CanCheckKind(agent, KindOf(card.name()))) continue;
    v1::DeviceHealth& device = *report.add_devices();
    device.set_device(card.name());
    device.set_model(card.model());
    device.set_id(card.id());
    AddCheck(device, "computation", health::kUnknown,
             is_drained ? "it is drained" : "no runtime of this agent can check it",
             is_drained ? "Undrain it, and check again with --drain."
                        : "Add this machine's PyTorch: regatta-agent runtime add NAME --python python3");
  }
}

}  // namespace

void AddHealthVerdict(const AttemptContext& context, const v1::Task& task, const Recorder& recorder,
                      v1::Result& result) {
  v1::HealthReport& report = *result.mutable_health();
  const Params& environment = result.environment();
  report.set_software(fmt::format("{}, {} {}", Lookup(environment, "runtime"),
                                  Lookup(environment, "math_library"), Lookup(environment, "math_kernel")));
  for (v1::DeviceHealth& device : *report.mutable_devices()) {
    AddReadings(recorder, device);
    if (double cpus = 0; device.device() == "cpu" && absl::SimpleAtod(Lookup(environment, "cpus"), &cpus))
      (*device.mutable_values())["cpus"] = cpus;
  }
  AddAccelerators(context.agent, task, report);

  const Inventory& inventory = context.monitor.inventory();
  const FoundHardware found{.accelerators = inventory.devices,
                            .unreachable = inventory.unreachable_devices,
                            .cpu = Lookup(inventory.facts, "cpu")};
  const std::filesystem::path file = context.settings.state / kAcceptedFile;
  HealthReferences references{.file = task.health().expected(),
                              .accepted = ReadAccepted(file),
                              .peers = {task.health().peers().begin(), task.health().peers().end()},
                              .instance = Lookup(context.agent.labels(), "instance")};
  if (Lookup(task.params(), "accept") == "yes") {
    JudgeAndAccept(file, found, std::move(references), report);
  } else {
    JudgeHealth(found, references, report);
  }
  SetValue(
      result, "failed_devices",
      static_cast<double>(std::ranges::count(report.devices(), health::kFail, &v1::DeviceHealth::verdict)),
      "count");
}

}  // namespace regatta
