#include "cli/client/client.h"
#include "cli/commands/support/command.h"
#include "cli/stack/servers.h"
#include "cli/stack/status_view.h"
#include "cli/terminal/terminal.h"
#include "present/json/json.h"
#include "system/home.h"
#include "system/program.h"

namespace regatta {
namespace {

Action DeclareStatus(CLI::App& command) {
  command.description("Say what is running and where. Exits with 3 if the server does not answer");
  command.footer("Examples:\n  regatta status\n  psql \"$(regatta status --json | jq -r .database_url)\"");

  return [](const Globals& globals) {
    const std::optional<Endpoint> other = OtherServer(globals.server);
    const StackState stack = other ? StackState{.server = other->address} : Stack(Home()).Inspect();
    std::optional<v1::GetStatusResponse> fleet;
    const int status = RunProgram(
        [&] {
          fleet = globals.Connect().GetStatus(/*with_storage=*/true);
          return 0;
        },
        [](std::string_view message) { PrintMessage(fmt::format("regatta: {}", message)); });
    Print(globals.json ? StatusJson(stack, fleet) : RenderStatus(stack, fleet, StandardOutput()));
    return status;
  };
}

const Registration<Command> kStatusCommand({.name = "status",
                                            .order = {CommandGroup::kLocalStack, 30},
                                            .declare = DeclareStatus});

}  // namespace
}  // namespace regatta
