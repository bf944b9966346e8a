#include "cli/commands/support/command.h"
#include "cli/commands/support/follow.h"

namespace regatta {

Action DeclareWait(CLI::App& command) {
  command.description("Wait for a job to end, and print it. Ctrl-C leaves it running");
  command.footer("Examples:\n  regatta wait 17\n  regatta wait \"$(regatta run gemm --detach)\"");
  const auto job = AddJobArgument(command);

  return [job](const Globals& globals) {
    Client client = globals.Connect();
    return FollowJob(client, *job, globals, OnInterrupt::kDetach);
  };
}

}  // namespace regatta
