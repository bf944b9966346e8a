#include <fmt/format.h>
#include <fmt/ranges.h>

#include "agent/commands/command.h"
#include "agent/runtimes.h"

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
  };
  const auto options = std::make_shared<Options>();
  command.description("Keep runners for other builds of PyTorch, which a job chooses with runtime=NAME");
  command.require_subcommand(1);
  CLI::App* add =
      command.add_subcommand("add", "Check a runner and add it. A running agent offers it within seconds");
  add->add_option("NAME", options->name, "What jobs will call it")->required();
  add->add_option("--runner", options->runner, "A regatta-runner that is already built")
      ->required()
      ->check(CLI::ExistingFile);
  CLI::App* remove = command.add_subcommand("remove", "Remove one");
  remove->add_option("NAME", options->name, "Its name")->required();
  command.add_subcommand("list", "List them");

  return [options, add, remove](const AgentSettings& settings, const std::vector<std::string>& /*command*/) {
    if (add->parsed()) {
      PrintRuntime(AddRuntime(settings, options->name, std::filesystem::absolute(options->runner)));
    } else if (remove->parsed()) {
      RemoveRuntime(settings, options->name);
    } else {
      PrintRuntime(DescribeDefaultRuntime(settings));
      for (const v1::Runtime& runtime : AddedRuntimes(settings)) PrintRuntime(runtime);
    }
    return 0;
  };
}

}  // namespace regatta
