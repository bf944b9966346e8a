#include "cli/client/client.h"
#include "cli/commands/support/command.h"
#include "cli/terminal/terminal.h"
#include "present/json/json.h"
#include "present/text/fleet_view.h"

namespace regatta {
namespace {

Action DeclareAgents(CLI::App& command) {
  command.description("List the machines that have joined, with their devices and labels");
  command.footer("Examples:\n  regatta agents\n  regatta agents --on 'os=linux,cpus>8'");
  const auto selector = std::make_shared<std::string>();
  command.add_option("--on", *selector, "Only those that match")->type_name("SELECTOR");
  const auto name = std::make_shared<std::string>();
  command
      .add_subcommand(
          "remove",
          "Take a machine off the lists, revoke its credential and free its name. Its history stays")
      ->add_option("NAME", *name, "Its name")
      ->type_name("")
      ->required();

  return [selector, name](const Globals& globals) {
    Client client = globals.Connect();
    if (!name->empty()) client.RemoveAgent(*name);
    const std::vector<v1::Agent> agents = client.ListAgents(*selector);
    if (agents.empty()) PrintMessage("There are no agents.");
    Print(globals.json ? AgentsJson(agents) : RenderAgents(agents, StandardOutput()));
    return 0;
  };
}

const Registration<Command> kAgentsCommand({.name = "agents",
                                            .order = {CommandGroup::kFleet, 10},
                                            .declare = DeclareAgents});

}  // namespace
}  // namespace regatta
