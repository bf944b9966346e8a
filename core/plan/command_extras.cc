#include "core/plan/command_extras.h"

#include <absl/strings/match.h>
#include <google/protobuf/util/message_differencer.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/origin.h"
#include "base/printable.h"
#include "core/plan/newer_choices.h"
#include "core/plan/runtimes.h"
#include "core/types/annotations.h"
#include "core/types/limits.h"
#include "core/types/workload_names.h"
#include "core/uploads/file_patterns.h"

namespace regatta {
namespace {

const std::string& OwnNameOf(const v1::Task& task) {
  return (task.has_contest() ? task.contest().a() : task).command().name();
}

void CheckOwnName(const std::string& name) {
  static const RE2 kName("[a-z][a-z0-9._-]{0,62}");
  if (!RE2::FullMatch(name, kName)) {
    throw Invalid("a workload's name is a letter and up to 62 letters, digits, '-', '_' or '.', unlike {:?}",
                  Shorten(name, 80));
  }
  if (name == kLastJob) throw Invalid("`last` stands for a job, so a command cannot have that name");
}

}  // namespace

bool HasExtras(const v1::Command& command) {
  return !command.name().empty() || !command.variables().empty() || !command.secrets().empty() ||
         !command.setup().empty() || !command.keep().empty();
}

void CheckVariableName(std::string_view name) {
  static const RE2 kName(R"([A-Za-z_]\w{0,127})");
  // A command that chose its own devices would be credited with others' names, power and price.
  static const RE2 kOfTheAgent(
      "REGATTA_.*|(CUDA|NVIDIA|HIP|ROCR|HABANA|TPU)_VISIBLE_(DEVICES|MODULES|CHIPS)|HLS_MODULE_ID");
  // A value is never quoted here, since it may be a secret that was typed in the wrong place.
  if (!RE2::FullMatch(name, kName))
    throw Invalid("a variable's name takes letters, digits and '_', and does not start with a digit");
  if (RE2::FullMatch(name, kOfTheAgent))
    throw Invalid("the agent sets {} itself; device= and devices= choose a command's devices", name);
}

void CheckExtras(const v1::Benchmark& benchmark, std::string_view workload) {
  const v1::Command& command = benchmark.command();
  if (!HasExtras(command)) return;
  if (command.argv().empty() && !benchmark.has_sides())
    throw Invalid("--as, --env, --secret, --setup and --keep go with a command after --");
  if (!command.name().empty()) {
    if (workload != kCommand) throw Invalid("only the workload `command` takes --as");
    CheckOwnName(command.name());
  }
  for (const auto& [name, value] : command.variables()) {
    CheckVariableName(name);
    if (absl::StrContains(value, '\0')) throw Invalid("the value of {} has a NUL character", name);
  }
  for (const std::string& name : command.secrets()) {
    CheckVariableName(name);
    if (command.variables().contains(name)) throw Invalid("{} is both a variable and a secret", name);
  }
  if (command.keep_size() > limits::kPatterns)
    throw Invalid("a command may have {} patterns of files to keep", limits::kPatterns);
  if (!command.keep().empty() && benchmark.has_sides())
    throw Invalid("an A/B run starts its commands many times, so it keeps no files");
  for (const std::string& pattern : command.keep()) std::ignore = FilePattern(pattern);
}

void CheckCommandNames(const v1::JobSpec& spec, std::span<const v1::Agent> fleet) {
  std::map<std::string, const v1::Benchmark*> named;
  for (const v1::Benchmark& benchmark : spec.benchmarks()) {
    const std::string& name = benchmark.command().name();
    if (name.empty()) continue;
    At(benchmark.origin(), [&] {
      const auto has_it = [&](const v1::Agent& agent) { return FindWorkload(agent, name) != nullptr; };
      if (!AllowedAs(name).empty() || IsNewerWorkload(name) || std::ranges::any_of(fleet, has_it))
        throw Invalid("{} is a built-in workload, so a command needs another name", name);
      const v1::Benchmark& first = *named.try_emplace(name, &benchmark).first->second;
      if (first.upload().id() != benchmark.upload().id() ||
          !google::protobuf::util::MessageDifferencer::Equals(first.command(), benchmark.command()))
        throw Invalid("two different commands are named {}, and would be taken for repeats of one", name);
    });
  }
}

std::string WhySecretIsMissing(const v1::Agent& agent, const v1::Task& task) {
  for (const std::string& name : task.command().secrets()) {
    if (std::ranges::count(agent.secrets(), name) == 0)
      return fmt::format("{} was not started with --secret {}", agent.name(), name);
  }
  return "";
}

void UseOwnWorkloadName(v1::Task& task) {
  if (OwnNameOf(task).empty()) return;
  task.set_workload(OwnNameOf(task));
  task.mutable_params()->erase(kCommand);
}

void UseCommandWorkloadName(v1::Task& task) {
  if (!OwnNameOf(task).empty()) task.set_workload(kCommand);
}

}  // namespace regatta
