#include "cli/client.h"
#include "cli/command.h"
#include "cli/render/fleet_view.h"
#include "cli/render/json.h"

namespace regatta {

Action DeclareAgents(CLI::App& command) {
  command.description("List the machines that have joined, with their devices and labels");
  command.footer("Examples:\n  regatta agents\n  regatta agents --on 'os=linux,cpus>8'");
  const auto selector = std::make_shared<std::string>();
  command.add_option("--on", *selector, "Only those that match")->type_name("SELECTOR");

  return [selector](const Globals& globals) {
    const std::vector<v1::Agent> agents = Client(globals.server).ListAgents(*selector);
    if (agents.empty()) Say("No agent has joined yet.");
    Print(globals.json ? AgentsJson(agents) : RenderAgents(agents, StandardOutput()));
    return 0;
  };
}

}  // namespace regatta
