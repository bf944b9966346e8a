#include "cli/client/client.h"
#include "cli/commands/support/command.h"
#include "cli/terminal/terminal.h"
#include "present/json/json.h"
#include "present/text/job_view.h"

namespace regatta {
namespace {

Action DeclareDelete(CLI::App& command) {
  command.description("Delete a job for good, with its results, logs and files");
  command.footer("Examples:\n  regatta delete 17 --yes");
  const auto job = AddJobArgument(command);
  const auto confirmed = std::make_shared<bool>(false);
  command.add_flag("--yes", *confirmed, "Go ahead. Without it, this only says what would go");

  return [job, confirmed](const Globals& globals) {
    Client client = globals.Connect();
    const JobId id = job(client);
    const std::string runs = FormatCounts(client.GetJob(id).job().counts());
    if (!*confirmed)
      throw Invalid("this would delete job {} ({}) for good; add --yes to go ahead", id.value, runs);
    client.DeleteJob(id);
    PrintMessage(fmt::format("Deleted job {} ({}).", id.value, runs));
    if (globals.json) Print(DeletedJobJson(id));
    return 0;
  };
}

const Registration<Command> kDeleteCommand({.name = "delete",
                                            .order = {CommandGroup::kHousekeeping, 10},
                                            .declare = DeclareDelete});

}  // namespace
}  // namespace regatta
