#include <fmt/format.h>

#include "cli/commands/support/command.h"
#include "cli/commands/support/follow.h"
#include "cli/terminal/terminal.h"
#include "present/text/units.h"

namespace regatta {
namespace {

Action DeclareCancel(CLI::App& command) {
  command.description("Stop a job's unfinished runs. The results so far stay");
  command.footer("Examples:\n  regatta cancel 17");
  const auto argument = AddJobArgument(command);

  return [argument](const Globals& globals) {
    Client client = globals.Connect();
    const JobId job = argument(client);
    const int runs = client.CancelJob(job);
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(10);
    bool over = false;
    Poll([&] {
      over = IsOver(client.GetJob(job).job());
      return over || std::chrono::steady_clock::now() > deadline;
    });
    if (runs == 0) {
      PrintMessage(fmt::format("Job {} was already over.", job.value));
    } else {
      PrintMessage(fmt::format("Cancelled {} of job {}.{}", Count(runs, "run"), job.value,
                               over ? "" : " An agent has not answered yet, and will stop when it hears."));
    }
    if (globals.json) PrintJob(client, job, globals);
    return 0;
  };
}

const Registration<Command> kCancelCommand({.name = "cancel",
                                            .order = {CommandGroup::kJobs, 60},
                                            .declare = DeclareCancel});

}  // namespace
}  // namespace regatta
