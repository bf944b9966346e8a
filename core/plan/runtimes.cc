#include "core/plan/runtimes.h"

#include <absl/strings/match.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/suggest.h"
#include "core/plan/command.h"
#include "core/plan/command_extras.h"
#include "core/plan/devices.h"
#include "core/plan/features.h"
#include "core/plan/newer_choices.h"
#include "core/plan/own_code.h"
#include "core/plan/ranks.h"
#include "core/plan/serving.h"
#include "core/types/params.h"
#include "core/types/run_state.h"

namespace regatta {
namespace {

const v1::Workload* FindIn(const v1::Runtime& runtime, std::string_view name) {
  for (const v1::Workload& workload : runtime.workloads()) {
    if (absl::EqualsIgnoreCase(workload.name(), name)) return &workload;
  }
  return nullptr;
}

// A command's `runtime` is a placeholder like any other.
std::string NamedRuntime(const v1::Task& task) {
  return UsesPyTorch(task.workload()) ? Lookup(task.params(), kRuntime) : "";
}

std::string WhyAbsent(const v1::Agent& agent, const std::string& workload) {
  if (!AllowedAs(workload).empty())
    return fmt::format("{} was not started with --allow {}", agent.name(), AllowedAs(workload));
  if (KindsOf(agent).empty())
    return fmt::format("{} has no PyTorch yet; see `regatta-agent runtime add --help`", agent.name());
  return fmt::format("{} has no workload '{}'{}", agent.name(), workload,
                     IsNewerWorkload(workload) ? "; upgrade the agent, and add its runtime again" : "");
}

bool HasKind(const v1::Runtime& runtime, const v1::Task& task) {
  return task.device().empty() || std::ranges::count(runtime.devices(), KindOf(task.device())) > 0;
}

bool IsShort(const AssignedDevices& assigned) {
  return assigned.kind != "cpu" &&
         assigned.wanted > std::max<std::ptrdiff_t>(std::ssize(assigned.devices), 1);
}

// Why the runtime is too old for the task. Empty if it is not.
std::string WhyTooOld(const v1::Agent& agent, const v1::Runtime& runtime, const v1::Task& task) {
  const std::string choice = UndeclaredChoice(*FindIn(runtime, task.workload()), task);
  if (choice.empty()) return "";
  if (runtime.name().empty() || runtime.name() == "default")
    return fmt::format("{} is too old for {}; upgrade the agent", agent.name(), choice);
  return fmt::format("the runtime '{}' of {} is too old for {}; upgrade the agent, and add the runtime again",
                     runtime.name(), agent.name(), choice);
}

// For own code in a workload that does not always run any. Empty if the agent allows it.
std::string WhyCodeIsForbidden(const v1::Agent& agent, const v1::Runtime& runtime, const v1::Task& task) {
  if (task.workload() == kServing && task.has_command() && FindWorkload(agent, kCommand) == nullptr)
    return fmt::format("{} was not started with --allow commands, which starting a server needs",
                       agent.name());
  if (UsesPyTorch(task.workload()) && RunsOwnCode(task) && FindIn(runtime, kModel) == nullptr)
    return fmt::format("{} was not started with --allow models, which a library's path needs", agent.name());
  return "";
}

// A built-in workload has one process for each chip, and torch_xla joins those only across whole machines.
// Empty if the task is not one that this rules out.
std::string WhyTpusCannotJoin(const v1::Agent& agent, const v1::Task& task, const AssignedDevices& assigned) {
  if (!UsesPyTorch(task.workload()) || task.workload() == kHealth || assigned.kind != "xla" ||
      assigned.devices.empty() || (assigned.wanted == 1 && Nodes(task) == 1))
    return "";
  if (const std::string& model = assigned.devices[0].model(); model == "TPU v2" || model == "TPU v3") {
    return fmt::format(
        "a built-in workload can use only one chip of the {} of {}, since XLA would wait for a process on "
        "each "
        "of a chip's two cores; a command can use several",
        model, agent.name());
  }
  if (const int chips = assigned.on_agent.at(assigned.kind); assigned.wanted < chips) {
    return fmt::format("a built-in workload can use one TPU chip, or all {} of {}; a command can use {}",
                       chips, agent.name(), assigned.wanted);
  }
  return "";
}

}  // namespace

const v1::Workload* FindWorkload(const v1::Agent& agent, std::string_view name) {
  for (const v1::Runtime& runtime : agent.runtimes()) {
    if (const v1::Workload* workload = FindIn(runtime, name)) return workload;
  }
  return nullptr;
}

const v1::Runtime* RuntimeFor(const v1::Agent& agent, const v1::Task& task) {
  const std::string named = NamedRuntime(task);
  const auto fitness = [&](const v1::Runtime& runtime) {
    return std::tuple(HasKind(runtime, task), runtime.hosted() || !NeedsHost(task),
                      task.device().empty() && !runtime.devices().empty() && runtime.devices(0) != "cpu",
                      UndeclaredChoice(*FindIn(runtime, task.workload()), task).empty());
  };
  const v1::Runtime* best = nullptr;
  for (const v1::Runtime& runtime : agent.runtimes()) {
    if ((!named.empty() && named != runtime.name()) || FindIn(runtime, task.workload()) == nullptr) continue;
    if (best == nullptr || fitness(runtime) > fitness(*best)) best = &runtime;
  }
  return best;
}

std::vector<std::string> KindsOf(const v1::Agent& agent) {
  std::vector<std::string> kinds;
  for (const v1::Runtime& runtime : agent.runtimes()) {
    for (const std::string& kind : runtime.devices()) {
      if (FindIn(runtime, kCommand) == nullptr && FindIn(runtime, kServing) == nullptr &&
          std::ranges::count(kinds, kind) == 0)
        kinds.push_back(kind);
    }
  }
  return kinds;
}

std::string VersionsOf(const v1::Agent& agent) {
  std::vector<std::string> versions;
  for (const v1::Runtime& runtime : agent.runtimes()) {
    if (!runtime.version().empty())
      versions.push_back((runtime.name() == "default" ? "" : runtime.name() + ": ") + runtime.version());
  }
  return fmt::to_string(fmt::join(versions, ", "));
}

std::string WhyCannotRun(const v1::Agent& agent, const v1::Task& task) {
  if (agent.drained().contains(kHost)) return fmt::format("{} is drained", agent.name());
  if (const std::string feature = UnsupportedFeature(agent, task); !feature.empty())
    return fmt::format("{} is too old for {}; upgrade the agent", agent.name(), feature);
  if (task.has_contest()) {
    const std::string why_not = WhyCannotRun(agent, task.contest().a());
    return why_not.empty() ? WhyCannotRun(agent, task.contest().b()) : why_not;
  }
  if (FindWorkload(agent, task.workload()) == nullptr) return WhyAbsent(agent, task.workload());
  const v1::Runtime* runtime = RuntimeFor(agent, task);
  if (runtime == nullptr) {
    std::vector<std::string> names;
    for (const v1::Runtime& each : agent.runtimes()) {
      if (FindIn(each, task.workload()) != nullptr) names.push_back(each.name());
    }
    return fmt::format("{} has no runtime '{}'; {}", agent.name(), NamedRuntime(task),
                       Suggest(NamedRuntime(task), names));
  }
  if (!HasKind(*runtime, task)) {
    return fmt::format("{} has no {} device, only {}", agent.name(), task.device(),
                       fmt::join(runtime->devices(), " and "));
  }
  if (std::string why = WhyCodeIsForbidden(agent, *runtime, task); !why.empty()) return why;
  if (std::string why = WhySecretIsMissing(agent, task); !why.empty()) return why;
  if (std::string why = WhyTooOld(agent, *runtime, task); !why.empty()) return why;
  v1::Task placed = task;
  ChooseDevice(agent, placed);
  if (NeedsHost(placed) && !runtime->hosted())
    return fmt::format(
        "the runtime '{}' of {} has no Python, which several devices, CUDA graphs and mode=compiled need",
        runtime->name(), agent.name());
  const AssignedDevices assigned(agent, placed);
  if (!assigned.drained.empty()) return fmt::format("{} of {} is drained", assigned.drained, agent.name());
  if (placed.device() != assigned.kind && assigned.devices.empty())
    return fmt::format("{} has no device {}", agent.name(), placed.device());
  if (IsShort(assigned))
    return fmt::format("{} does not have {} {} devices", agent.name(), assigned.wanted, assigned.kind);
  return WhyTpusCannotJoin(agent, placed, assigned);
}

bool LacksDevices(const v1::Agent& agent, const v1::Task& task) {
  const v1::Runtime* runtime = RuntimeFor(agent, task);
  if (runtime == nullptr) return false;
  const AssignedDevices assigned(agent, task);
  const bool lacks_named_card = task.device() != assigned.kind && assigned.devices.empty();
  return !HasKind(*runtime, task) || lacks_named_card || IsShort(assigned);
}

std::string_view ReasonFor(std::string_view why_not) {
  return why_not.ends_with(" is drained") ? reason::kDrained : reason::kUnsupported;
}

void ChooseDevice(const v1::Agent& agent, v1::Task& task) {
  if (task.has_contest()) {
    v1::Contest& contest = *task.mutable_contest();
    const bool neither_names_one = contest.a().device().empty() && contest.b().device().empty();
    ChooseDevice(agent, *contest.mutable_a());
    // Two runtimes may differ in their best device, and that is not the difference that was asked about.
    if (neither_names_one) contest.mutable_b()->set_device(contest.a().device());
    ChooseDevice(agent, *contest.mutable_b());
    task.set_device(contest.a().device());
  }
  if (MeasuresRunningServer(task)) task.set_device("cpu");  // It only sends requests.
  const v1::Runtime* runtime = RuntimeFor(agent, task);
  if (task.device().empty() && runtime != nullptr && !runtime->devices().empty())
    task.set_device(runtime->devices(0));
}

}  // namespace regatta
