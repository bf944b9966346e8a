#include "spec/command_options.h"

#include <absl/strings/ascii.h>
#include <fmt/ranges.h>

#include "base/error.h"
#include "core/formats/common/format.h"
#include "core/plan/command.h"
#include "spec/benchmark_text.h"

namespace regatta {

void CommandOptions::Declare(CLI::App& command) {
  command.add_option("--within", within_, "Latency limits for a load, as in 'ttft_p99<2s,tpot_p99<100ms'")
      ->type_name("LIMITS")
      ->allow_extra_args(false);

  const char* group = "Your own command";
  command
      .add_option("--metric", metrics_,
                  "Find a metric in its output: the first group of the last match; may be repeated")
      ->type_name("NAME[:UNIT[:higher|lower|neither]]=REGEX")
      ->allow_extra_args(false)
      ->group(group);
  command
      .add_option("--parse", parse_,
                  fmt::format("Read its output as that of: {}", fmt::join(LogFormats(), ", ")))
      ->type_name("FORMAT")
      ->group(group);
  command
      .add_option("--upload", upload_,
                  "Start it in a copy of this folder, less what .regattaignore or .gitignore lists")
      ->type_name("DIR")
      ->group(group);
  command.add_option("--image", image_, "Run it in this image, with Docker or Podman")
      ->type_name("IMAGE")
      ->group(group);
  command
      .add_option("--as", name_, "Compare and watch it as a workload of this name, whatever its command line")
      ->type_name("NAME")
      ->group(group);
  command
      .add_option("--setup", setup_,
                  "A shell command to run in its folder first. It is not timed, and its result is cached")
      ->type_name("COMMAND")
      ->group(group);
  const auto add_list = [&](const char* name, std::vector<std::string>& values, const char* type,
                            const std::string& help) {
    command.add_option(name, values, help + "; may be repeated")
        ->type_name(type)
        ->allow_extra_args(false)
        ->group(group);
  };
  add_list("--env", variables_, "NAME=VALUE", "Set a variable");
  add_list("--secret", secrets_, "NAME", "Set a variable to a secret that the agent holds");
  add_list("--keep", keep_, "PATTERN", "Store these files of its folder, for `regatta files`");
}

void CommandOptions::Apply(v1::Benchmark& benchmark) const {
  for (const std::string& text : metrics_) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos) throw Invalid("--metric takes NAME=REGEX, not '{}'", text);
    AddPattern(benchmark, text.substr(0, equals), text.substr(equals + 1));
  }
  for (const std::string& text : variables_) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos)
      throw Invalid("--env takes NAME=VALUE; for a value that the agent holds, use --secret NAME");
    (*benchmark.mutable_command()->mutable_variables())[text.substr(0, equals)] = text.substr(equals + 1);
  }
  for (const std::string& name : secrets_) AddSecret(benchmark, name);
  for (const std::string& pattern : keep_) benchmark.mutable_command()->add_keep(pattern);
  if (!name_.empty()) benchmark.mutable_command()->set_name(absl::AsciiStrToLower(name_));
  if (!setup_.empty()) benchmark.mutable_command()->set_setup(setup_);
  if (!parse_.empty()) benchmark.mutable_command()->set_parse(absl::AsciiStrToLower(parse_));
  if (!upload_.empty()) benchmark.mutable_upload()->set_folder(upload_);
  if (!within_.empty()) AddLimits(benchmark, within_);
  if (!image_.empty()) *benchmark.add_sweep() = ParseAxis(fmt::format("{}={}", kImage, image_));
}

}  // namespace regatta
