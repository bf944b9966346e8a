#include "core/plan/sweep.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/origin.h"
#include "base/suggest.h"
#include "core/plan/command.h"
#include "core/plan/loads.h"
#include "core/plan/parameter.h"
#include "core/plan/runtimes.h"
#include "core/plan/serving.h"
#include "core/plan/stopping.h"
#include "core/types/limits.h"

namespace regatta {
namespace {

constexpr std::string_view kDevice = "device";

v1::Parameter FindParameter(const v1::Axis& axis, const v1::Benchmark& benchmark,
                            const v1::Workload& workload) {
  const std::string& typed = axis.name();
  const std::string name = absl::AsciiStrToLower(typed);
  if (name == kDevice) {
    v1::Parameter device;
    device.set_name(kDevice);
    device.set_type(v1::Parameter::TYPE_CHOICE);
    for (const char* kind : {"cpu", "cuda", "mps", "hpu", "xla", "lazy"}) device.add_choices(kind);
    return device;
  }
  // A server's command may use a parameter of llm-serve, which keeps its own type.
  const bool is_declared = std::ranges::count(workload.parameters(), name, &v1::Parameter::name) > 0;
  const auto placeholder = Placeholder(benchmark.command(), axis);
  if (placeholder && (workload.name() != kServing || !is_declared)) return *placeholder;
  if (name == kRuntime && UsesPyTorch(workload.name())) {
    v1::Parameter runtime;
    runtime.set_name(kRuntime);
    return runtime;
  }
  std::vector<std::string> names;
  for (const v1::Parameter& parameter : workload.parameters()) {
    if (parameter.name() == name) return parameter;
    names.push_back(parameter.name());
  }
  if (workload.name() == kCommand) throw Invalid("no argument of the command has {{{}}} in it", typed);
  if (name == kWithin)
    throw Invalid("{} takes no --within; llm-serve, resnet50-infer, transformer-infer and model do",
                  workload.name());
  names.emplace_back(kDevice);
  if (UsesPyTorch(workload.name())) names.emplace_back(kRuntime);
  throw Invalid("{} has no parameter '{}'; {}", workload.name(), typed, Suggest(name, names));
}

// A kind, or cards of it such as `cuda:3` and `cuda:0..7`.
std::vector<std::string> ExpandDevice(const v1::Parameter& kinds, const std::string& text) {
  const std::size_t colon = text.find(':');
  const std::string kind = ExpandValue(kinds, text.substr(0, colon))[0];
  if (colon == std::string::npos) return {kind};
  v1::Parameter number;
  number.set_name("a card's number");
  number.set_type(v1::Parameter::TYPE_INTEGER);
  number.set_minimum(0);
  std::vector<std::string> cards = ExpandValue(number, text.substr(colon + 1));
  for (std::string& card : cards) card.insert(0, kind + ":");
  return cards;
}

// The axis with its ranges spelt out, and each value once.
v1::Axis ExpandAxis(const v1::Axis& axis, const v1::Parameter& parameter) {
  if (axis.values().empty()) throw Invalid("{} has no value", parameter.name());
  v1::Axis expanded;
  expanded.set_name(parameter.name());
  std::set<std::string> seen;
  std::size_t count = 0;
  for (const std::string& text : axis.values()) {
    for (const std::string& value :
         parameter.name() == kDevice ? ExpandDevice(parameter, text) : ExpandValue(parameter, text)) {
      if (++count > limits::kPointsPerJob) {
        throw Invalid("{} has more than the {} points that a job may have", parameter.name(),
                      limits::kPointsPerJob);
      }
      if (seen.insert(value).second) expanded.add_values(value);
    }
  }
  return expanded;
}

v1::Task DefaultTask(const v1::Benchmark& benchmark, const v1::Workload& workload) {
  v1::Task task;
  task.set_workload(workload.name());
  task.set_profile(benchmark.profile());
  task.set_upload(benchmark.upload().id());
  if (benchmark.has_expected()) *task.mutable_health()->mutable_expected() = benchmark.expected();
  if (benchmark.has_command()) {
    *task.mutable_command() = benchmark.command();
    (*task.mutable_params())[kCommand] = QuoteCommand(benchmark.command());
  }
  if (benchmark.has_stopping()) *task.mutable_stopping() = benchmark.stopping();
  for (const v1::Parameter& parameter : workload.parameters()) {
    if (parameter.has_default_value()) (*task.mutable_params())[parameter.name()] = parameter.default_value();
  }
  return task;
}

bool IsSet(const std::vector<v1::Axis>& axes, std::string_view name) {
  return std::ranges::count(axes, name, &v1::Axis::name) > 0;
}

std::vector<v1::Task> Cross(const v1::Task& base, const std::vector<v1::Axis>& axes) {
  std::vector<v1::Task> tasks = {base};
  for (const v1::Axis& axis : axes) {
    std::vector<v1::Task> crossed;
    for (const v1::Task& task : tasks) {
      for (const std::string& value : axis.values()) {
        v1::Task& point = crossed.emplace_back(task);
        (axis.name() == kDevice ? *point.mutable_device() : (*point.mutable_params())[axis.name()]) = value;
      }
    }
    tasks = std::move(crossed);
  }
  return tasks;
}

}  // namespace

void CheckPlanBytes(std::size_t bytes) {
  if (bytes > limits::kPlanBytes)
    throw Invalid("the job's runs would have {} bytes of parameters and arguments, and may have {}", bytes,
                  limits::kPlanBytes);
}

std::vector<v1::Task> ExpandSweep(const v1::Benchmark& benchmark, const v1::Workload& workload) {
  At(benchmark.origin(), [&] { CheckCommand(benchmark, workload); });
  std::vector<v1::Axis> typed(benchmark.sweep().begin(), benchmark.sweep().end());
  if (!benchmark.devices().empty()) {
    v1::Axis& devices = *typed.emplace(typed.begin());
    devices.set_name(kDevice);
    devices.set_origin(benchmark.origin());
    *devices.mutable_values() = benchmark.devices();
  }
  std::vector<v1::Axis> axes;
  double points = 1;
  for (const v1::Axis& axis : typed) {
    At(axis.origin(), [&] {
      v1::Axis expanded = ExpandAxis(axis, FindParameter(axis, benchmark, workload));
      if (IsSet(axes, expanded.name())) {
        throw Invalid("{0} is given twice; to sweep it, write {0}=A,B", expanded.name());
      }
      points *= expanded.values_size();
      axes.push_back(std::move(expanded));
    });
  }
  return At(benchmark.origin(), [&] {
    if (workload.name() == kServing && benchmark.has_command()) JoinLoads(benchmark.command(), axes);
    if (points > limits::kPointsPerJob) {
      throw Invalid("the sweep has {:.0f} points, and a job may have {}", points, limits::kPointsPerJob);
    }
    const v1::Task base = DefaultTask(benchmark, workload);
    std::size_t bytes = base.ByteSizeLong();
    for (const v1::Axis& axis : axes) bytes += axis.ByteSizeLong() / axis.values_size();
    CheckPlanBytes(bytes * static_cast<std::size_t>(points));
    std::vector<v1::Task> tasks = Cross(base, axes);
    for (v1::Task& task : tasks) {
      CheckStopping(task, workload);
      CheckImage(task);
      SettleLoad(task);
      if (task.workload() != kServing) continue;
      if (task.params().contains("data") && !IsSet(axes, "prompt")) task.mutable_params()->erase("prompt");
      CheckServing(task);
    }
    return tasks;
  });
}

}  // namespace regatta
