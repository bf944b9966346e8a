#include <fmt/format.h>
#include <fmt/ranges.h>

#include "agent/commands/command.h"
#include "agent/runtimes/runtimes.h"
#include "base/error.h"
#include "system/program.h"

namespace regatta {
namespace {

void PrintRuntime(const v1::Runtime& runtime) {
  fmt::println("{:<16} {:<24} {}", runtime.name(), runtime.version(), fmt::join(runtime.devices(), ","));
}

}  // namespace

AgentAction DeclareRuntime(CLI::App& command) {
  struct Options {
    std::string name;
    std::filesystem::path runner;
    std::filesystem::path pytorch;
  };
  const auto options = std::make_shared<Options>();
  command.description("Keep runners for other builds of PyTorch, which a job chooses with runtime=NAME");
  command.require_subcommand(1);
  CLI::App* add = command.add_subcommand(
      "add", "Build a runner, check it and add it. A running agent offers it within seconds");
  add->add_option("NAME", options->name, "What jobs will call it")->required();
  add->footer(
      "Examples:\n  regatta-agent runtime add colab --python python3\n  regatta-agent runtime add new "
      "--libtorch ~/libtorch");
  add->add_option("--python", options->pytorch, "Use the PyTorch of this Python")->type_name("PROGRAM");
  add->add_option("--libtorch", options->pytorch,
                  "Or this LibTorch, which gives one cpu, cuda or mps device a run")
      ->type_name("DIR")
      ->check(CLI::ExistingDirectory);
  add->add_option("--runner", options->runner, "Or a regatta-runner that is already built")
      ->type_name("FILE")
      ->check(CLI::ExistingFile);
  CLI::App* remove = command.add_subcommand("remove", "Remove one");
  remove->add_option("NAME", options->name, "Its name")->required();
  command.add_subcommand("list", "List them");

  return [options, add, remove](const AgentSettings& settings, const std::vector<std::string>& /*command*/) {
    if (add->parsed() && add->count("--python") + add->count("--libtorch") + add->count("--runner") != 1)
      throw Invalid("give one of --python, --libtorch and --runner");
    if (add->parsed() && options->runner.empty()) {
      const std::filesystem::path& named = options->pytorch;
      const std::filesystem::path on_path =
          named.has_parent_path() || is_directory(named) ? "" : FindOnPath(named.string());
      PrintRuntime(BuildRuntime(settings, options->name, on_path.empty() ? absolute(named) : on_path));
    } else if (add->parsed()) {
      PrintRuntime(AddRuntime(settings, options->name, std::filesystem::absolute(options->runner)));
    } else if (remove->parsed()) {
      RemoveRuntime(settings, options->name);
    } else {
      if (const auto runtime = DescribeDefaultRuntime(settings)) PrintRuntime(*runtime);
      for (const v1::Runtime& runtime : AddedRuntimes(settings)) PrintRuntime(runtime);
    }
    return 0;
  };
}

}  // namespace regatta
