#include "cli/commands/support/command.h"
#include "cli/commands/support/follow.h"

namespace regatta {
namespace {

Action DeclareWait(CLI::App& command) {
  command.description("Wait for a job to end, and print it. Ctrl-C leaves it running");
  command.footer("Examples:\n  regatta wait 17\n  regatta wait \"$(regatta run gemm --detach)\"");
  const auto job = AddJobArgument(command);

  const auto fail_if_skipped = std::make_shared<bool>(false);
  AddFailIfSkippedFlag(command, *fail_if_skipped);
  return [job, fail_if_skipped](const Globals& globals) {
    Client client = globals.Connect();
    return FollowJob(client, job(client), globals, OnInterrupt::kDetach, *fail_if_skipped);
  };
}

const Registration<Command> kWaitCommand({.name = "wait",
                                          .order = {CommandGroup::kJobs, 40},
                                          .declare = DeclareWait});

}  // namespace
}  // namespace regatta
