#include "cli/client.h"
#include "cli/command.h"
#include "cli/render/json.h"
#include "cli/render/terminal.h"
#include "cli/stack/stack.h"
#include "system/home.h"

namespace regatta {

Action DeclareUp(CLI::App& command) {
  command.description("Start a private PostgreSQL, a server and an agent, or whichever of them is missing");
  command.footer(
      "Examples:\n  regatta up\n  regatta up --name laptop --label owner=ada\n  REGATTA_HOME=/tmp/other "
      "regatta up");
  const auto changes = std::make_shared<AgentChanges>();
  command.add_option("--name", changes->name, "The agent's name from now on (at first: the host's)");
  command
      .add_option_function<std::vector<std::string>>(
          "--label", [changes](const std::vector<std::string>& labels) { changes->labels = labels; },
          "The agent's own labels from now on; may be repeated")
      ->type_name("KEY=VALUE");

  command
      .add_option_function<std::vector<std::string>>(
          "--allow", [changes](const std::vector<std::string>& kinds) { changes->allowed = kinds; },
          "Until `down`, also run users' own commands or models, with your rights")
      ->delimiter(',')
      ->check(CLI::IsMember({"commands", "models"}));
  command
      .add_option("--run-as", changes->run_as, "Until `down`, run those as this user instead. It needs root")
      ->type_name("USER");
  return [changes](const Globals& globals) {
    const Stack stack(Home());
    stack.Up(*changes);
    const StackState state = stack.Inspect();
    Say(fmt::format("Regatta is up at {}, with its data in {}.", state.server, Home().string()));
    if (globals.json) Print(StatusJson(state, Client(state.server).GetStatus()));
    return 0;
  };
}

}  // namespace regatta
