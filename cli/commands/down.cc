#include "base/error.h"
#include "cli/commands/support/command.h"
#include "cli/stack/stack.h"
#include "cli/stack/status_view.h"
#include "cli/terminal/terminal.h"
#include "present/json/json.h"
#include "present/text/rental_view.h"
#include "system/home.h"

namespace regatta {
namespace {

// A server that does not answer must still be stopped.
std::vector<v1::Rental> RentalsOfStack(const Stack& stack) {
  try {
    if (stack.Inspect().server_pid) return Client(stack.Owner()).ListRentals(/*limit=*/0);
  } catch (const Error&) {
    PrintMessage("The server did not say whether any machine is still rented.");
  }
  return {};
}

Action DeclareDown(CLI::App& command) {
  command.description("Stop the local stack. Its data stays, and unfinished runs start again after `up`");
  command.footer("Examples:\n  regatta down");

  return [](const Globals& globals) {
    const Stack stack(Home());
    const std::vector<v1::Rental> rentals = RentalsOfStack(stack);
    stack.Down();
    PrintMessage("Regatta is down.");
    if (!rentals.empty()) {
      PrintMessage(
          "These machines are still rented, and may be billed until their deadlines. To end one, run "
          "`regatta up` and `regatta rentals end`.");
      fmt::print(stderr, "{}", RenderRentals(rentals, /*within_job=*/false, StandardError()));
    }
    if (globals.json) Print(StatusJson(stack.Inspect(), std::nullopt));
    return 0;
  };
}

const Registration<Command> kDownCommand({.name = "down",
                                          .order = {CommandGroup::kLocalStack, 20},
                                          .declare = DeclareDown});

}  // namespace
}  // namespace regatta
