#include "spec/run_options.h"

#include <algorithm>

#include "base/error.h"
#include "spec/benchmark_text.h"
#include "spec/expected_hardware_file.h"

namespace regatta {

void RunOptions::Declare(CLI::App& command) {
  const auto add_setting = [&](const std::string& name, const std::string& type, const std::string& help) {
    command
        .add_option_function<std::string>(
            "--" + name, [this, name](const std::string& text) { settings_[name] = text; }, help)
        ->type_name(type);
  };
  command.add_option("WORKLOAD", words_, "A workload, and then its parameters as NAME=VALUE")->type_name("");
  command.add_option("--suite", suite_, "A built-in suite or a YAML file, instead of a workload")
      ->type_name("SUITE");
  add_setting("repeat", "N", "Run each point N times, each in a fresh process");
  add_setting("duration", "TIME",
              "Measure for this long (default: until the rate is known to 1%, or for 10s)");
  add_setting("precision", "SHARE", "Stop early once the rate is known this well, as in 0.5%");
  add_setting("until", "TARGET", "Train until a score is reached, and report the time to it");
  add_setting(
      "timeout", "TIME",
      "Fail a run that takes longer (default: only one that is silent for an hour beyond its duration)");
  command.add_flag_callback(
      "--profile", [this] { settings_["profile"] = "true"; },
      "Also find the operators that take the most time, in a pass of its own");
  command.add_option("--expect", expect_, "For the workload health: a file of what each machine should have")
      ->type_name("FILE");
  command.add_flag("--smoke", smoke_, "Shrink the suite, so that any CPU finishes it");
  command_.Declare(command);
  annotations_.Declare(command);
}

Suite RunOptions::MakeSuite(std::span<const std::string> argv) const {
  if (words_.empty() == suite_.empty())
    throw Invalid("name either a workload or a --suite; `regatta workloads` lists them");
  if (smoke_ && suite_.empty()) throw Invalid("--smoke shrinks a --suite");
  if ((!argv.empty() || !command_.empty()) && !suite_.empty())
    throw Invalid("a suite's commands, their options and its limits go in its file");
  Suite suite = suite_.empty() ? Suite{.folder = std::filesystem::current_path()}
                               : LoadSuite(suite_, smoke_ ? SuiteScale::kSmoke : SuiteScale::kFull);
  if (!words_.empty()) command_.Apply(*suite.spec.add_benchmarks() = ParseBenchmark(words_, argv));
  for (v1::Benchmark& benchmark : *suite.spec.mutable_benchmarks()) {
    for (const auto& [name, text] : settings_) ApplySetting(benchmark, name, text);
    if (!expect_.empty()) *benchmark.mutable_expected() = LoadExpectedHardware(expect_);
  }
  annotations_.Apply(suite.spec);
  return suite;
}

std::vector<std::string> TakeCommand(std::span<char*>& arguments) {
  const auto dashes = std::ranges::find(arguments, std::string_view("--"));
  std::vector<std::string> command(dashes == arguments.end() ? dashes : dashes + 1, arguments.end());
  arguments = {arguments.begin(), dashes};
  return command;
}

}  // namespace regatta
