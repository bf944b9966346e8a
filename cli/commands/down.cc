#include "cli/commands/support/command.h"
#include "cli/stack/stack.h"
#include "cli/stack/status_view.h"
#include "cli/terminal/terminal.h"
#include "present/json/json.h"
#include "system/home.h"

namespace regatta {
namespace {

Action DeclareDown(CLI::App& command) {
  command.description("Stop the local stack. Its data stays, and unfinished runs start again after `up`");
  command.footer("Examples:\n  regatta down");

  return [](const Globals& globals) {
    const Stack stack(Home());
    stack.Down();
    PrintMessage("Regatta is down.");
    if (globals.json) Print(StatusJson(stack.Inspect(), std::nullopt));
    return 0;
  };
}

const Registration<Command> kDownCommand({.name = "down",
                                          .order = {CommandGroup::kLocalStack, 20},
                                          .declare = DeclareDown});

}  // namespace
}  // namespace regatta
