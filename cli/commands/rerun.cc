#include "cli/commands/support/command.h"
#include "cli/commands/support/follow.h"

namespace regatta {
namespace {

Action DeclareRerun(CLI::App& command) {
  command.description("Submit a job again, to the agents that match now");
  command.footer("Examples:\n  regatta rerun 17\n  regatta rerun 17 --detach");
  const auto job = AddJobArgument(command);
  const auto detach = std::make_shared<bool>(false);
  command.add_flag("--detach", *detach, "Print the new job's number, and do not wait");

  const auto fail_if_skipped = std::make_shared<bool>(false);
  AddFailIfSkippedFlag(command, *fail_if_skipped);
  return [job, detach, fail_if_skipped](const Globals& globals) {
    Client client = globals.Connect();
    return SubmitJob(client, client.GetJob(*job).job().spec(), globals, *detach, *fail_if_skipped);
  };
}

const Registration<Command> kRerunCommand({.name = "rerun",
                                           .order = {CommandGroup::kJobs, 70},
                                           .declare = DeclareRerun});

}  // namespace
}  // namespace regatta
