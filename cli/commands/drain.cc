#include <absl/strings/match.h>

#include "cli/client/client.h"
#include "cli/commands/support/command.h"
#include "cli/terminal/terminal.h"
#include "present/json/json.h"
#include "present/text/fleet_view.h"

namespace regatta {
namespace {

Action Declare(CLI::App& command, bool drains) {
  const auto request = std::make_shared<v1::SetDrainedRequest>();
  command.add_option("AGENT", *request->mutable_name(), "Its name")->type_name("")->required();
  command.add_option("DEVICE", *request->mutable_device(), "Only this one, such as cuda:3")->type_name("");
  if (drains) command.add_option("--reason", *request->mutable_reason(), "Why, for `regatta agents`");

  return [request](const Globals& globals) {
    Client client = globals.Connect();
    client.SetDrained(*request);
    std::vector<v1::Agent> agents = client.ListAgents("");
    std::erase_if(agents, [&](const v1::Agent& agent) {
      return !absl::EqualsIgnoreCase(agent.name(), request->name());
    });
    Print(globals.json ? AgentsJson(agents) : RenderAgents(agents, StandardOutput()));
    return 0;
  };
}

Action DeclareDrain(CLI::App& command) {
  command.description("Take a machine, or one of its devices, out of service. A run under way goes on");
  command.footer("Examples:\n  regatta drain gpu-7\n  regatta drain gpu-7 cuda:3 --reason 'fan is failing'");
  return Declare(command, /*drains=*/true);
}

Action DeclareUndrain(CLI::App& command) {
  command.description("Put a machine and all of its devices, or one of them, back in service");
  command.footer("Examples:\n  regatta undrain gpu-7\n  regatta undrain gpu-7 cuda:3");
  return Declare(command, /*drains=*/false);
}

const Registration<Command> kDrainCommand({.name = "drain",
                                           .order = {CommandGroup::kFleet, 50},
                                           .declare = DeclareDrain});
const Registration<Command> kUndrainCommand({.name = "undrain",
                                             .order = {CommandGroup::kFleet, 60},
                                             .declare = DeclareUndrain});

}  // namespace
}  // namespace regatta
