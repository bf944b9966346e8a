#include "core/plan/command.h"

#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "core/formats/command_log.h"
#include "core/plan/command_extras.h"
#include "core/plan/devices.h"
#include "core/plan/stopping.h"
#include "core/types/limits.h"
#include "core/types/params.h"

namespace regatta {

v1::Workload CommandWorkload() {
  v1::Workload workload;
  workload.set_name(kCommand);
  workload.set_summary("Runs your own program, given after --. Each {NAME} in its arguments is a parameter");
  for (const auto& [name, description] :
       {std::pair("devices", "How many accelerators it sees (default: one)"),
        {"nodes", "Machines that run it together (default: one)"}}) {
    v1::Parameter& count = *workload.add_parameters();
    count.set_name(name);
    count.set_description(description);
    count.set_type(v1::Parameter::TYPE_INTEGER);
    count.set_minimum(1);
    count.set_maximum(1024);
  }
  v1::Parameter& image = *workload.add_parameters();
  image.set_name(kImage);
  image.set_description("A container image to run it in");
  image.set_type(v1::Parameter::TYPE_TEXT);
  v1::MetricInfo& time = *workload.add_metrics();
  time.set_name("total_time");
  time.set_unit("s");
  time.set_description("Wall time from its start to its exit");
  return workload;
}

bool UsesPlaceholder(const v1::Command& command, std::string_view name) {
  const std::string placeholder = fmt::format("{{{}}}", name);
  const auto uses = [&](const std::string& text) { return absl::StrContains(text, placeholder); };
  return std::ranges::any_of(command.argv(), uses) || uses(command.setup()) ||
         std::ranges::any_of(command.variables(),
                             [&](const auto& variable) { return uses(variable.second); });
}

std::optional<v1::Parameter> Placeholder(const v1::Command& command, const v1::Axis& axis) {
  static const RE2 kRange(R"(\s*-?[0-9.]*[0-9]\.\.-?[0-9][0-9.]*(:[xX]?[0-9.]+)?\s*)");
  if (axis.name() == kCommand || axis.name() == "devices" || axis.name() == "nodes" ||
      !UsesPlaceholder(command, axis.name()))
    return std::nullopt;
  v1::Parameter parameter;
  parameter.set_name(axis.name());
  const bool ranges = std::ranges::any_of(
      axis.values(), [](const std::string& each) { return RE2::FullMatch(each, kRange); });
  parameter.set_type(ranges ? v1::Parameter::TYPE_NUMBER : v1::Parameter::TYPE_TEXT);
  return parameter;
}

void CheckCommand(const v1::Benchmark& benchmark, const v1::Workload& workload) {
  const v1::Command& command = benchmark.command();
  if (benchmark.has_upload() && AllowedAs(workload.name()).empty())
    throw Invalid("{} is built in, and takes no upload", workload.name());
  if (command.ByteSizeLong() > limits::kCommandBytes)
    throw Invalid("a command may have {} bytes", limits::kCommandBytes);
  CheckExtras(benchmark, workload.name());
  if (workload.name() == kServing) {
    if (!command.metrics().empty() || !command.parse().empty())
      throw Invalid("{} measures its server by requests, and takes no --metric or --parse", kServing);
    return;
  }
  if (workload.name() != kCommand) {
    if (benchmark.has_command())
      throw Invalid("{} is built in, and takes no command, --metric or --parse", workload.name());
    return;
  }
  if (command.argv().empty() || command.argv(0).empty()) {
    throw Invalid("name the program after --, as in `regatta run command -- python train.py`");
  }
  MakeLogParsers(command);
  if (SaysWhenToStop(benchmark.stopping()) || benchmark.profile()) {
    throw Invalid(
        "a command runs until it exits, so it takes a timeout and no duration, precision, target or profile");
  }
}

void CheckImage(const v1::Task& task) {
  static const RE2 kReference(R"([a-zA-Z0-9][\w./:@-]*)");
  if (task.params().contains(kImage) && !RE2::FullMatch(Lookup(task.params(), kImage), kReference))
    throw Invalid("'{}' is not the name of a container image", Lookup(task.params(), kImage));
}

std::string FillPlaceholders(const v1::Task& task, std::string_view text) {
  std::vector<std::pair<std::string, std::string>> values = {{"{device}", KindOf(task.device())}};
  if (task.has_rendezvous()) values.emplace_back("{node}", std::to_string(task.rendezvous().node()));
  for (const char* name : {"devices", "nodes"}) {
    if (!task.params().contains(name)) values.emplace_back(fmt::format("{{{}}}", name), "1");
  }
  for (const auto& [name, value] : task.params()) {
    if (name != kCommand) values.emplace_back("{" + name + "}", value);
  }
  return absl::StrReplaceAll(text, values);
}

std::vector<std::string> FillArguments(const v1::Task& task) {
  std::vector<std::string> argv;
  for (const std::string& argument : task.command().argv()) argv.push_back(FillPlaceholders(task, argument));
  return argv;
}

std::map<std::string, std::string> FillVariables(const v1::Task& task) {
  std::map<std::string, std::string> variables;
  for (const auto& [name, value] : task.command().variables())
    variables[name] = FillPlaceholders(task, value);
  return variables;
}

std::map<std::string, std::string> SetupVariables(const v1::Task& task) {
  std::map<std::string, std::string> variables = FillVariables(task);
  std::erase_if(variables,
                [&](const auto& each) { return each.second != task.command().variables().at(each.first); });
  return variables;
}

std::string QuoteWord(const std::string& word) {
  static const RE2 kPlain(R"([\w@%+=:,./{}-]+)");
  return RE2::FullMatch(word, kPlain) ? word : "'" + absl::StrReplaceAll(word, {{"'", R"('\'')"}}) + "'";
}

std::string QuoteCommand(const v1::Command& command) {
  std::vector<std::string> words;
  for (const auto& [name, value] :
       std::map<std::string, std::string>(command.variables().begin(), command.variables().end()))
    words.push_back(name + "=" + QuoteWord(value));
  std::ranges::transform(command.argv(), std::back_inserter(words), QuoteWord);
  return fmt::to_string(fmt::join(words, " "));
}

}  // namespace regatta
