#include "base/error.h"
#include "cli/commands/support/command.h"
#include "cli/commands/support/follow.h"

namespace regatta {
namespace {

Action DeclareShow(CLI::App& command) {
  command.description("Print a job's runs and results as they stand");
  command.footer(
      "Examples:\n  regatta show 17\n  regatta show 17 --details\n  regatta show 17 --json --steps");
  const auto job = AddJobArgument(command);
  const auto options = std::make_shared<PrintOptions>(PrintOptions{.few_curves = true});
  command.add_flag("--details", options->details,
                   "Add each run's attempts, metrics, tuning candidates, learning curve and environment");
  command.add_flag("--telemetry", options->telemetry,
                   "Add every run's curves, which a job of up to four runs shows anyway");
  command.add_flag("--steps", options->steps, "With --json, add the raw step times");

  return [job, options](const Globals& globals) {
    if (options->steps && !globals.json) throw Invalid("--steps needs --json");
    Client client = globals.Connect();
    PrintJob(client, job(client), globals, *options);
    return 0;
  };
}

const Registration<Command> kShowCommand({.name = "show",
                                          .order = {CommandGroup::kResults, 10},
                                          .declare = DeclareShow});

}  // namespace
}  // namespace regatta
