#include "cli/client/client.h"
#include "cli/commands/support/command.h"
#include "cli/terminal/terminal.h"
#include "present/json/json.h"
#include "present/text/finding_view.h"

namespace regatta {
namespace {

Action DeclareOutliers(CLI::App& command) {
  command.description("Name the devices in a job that are slower than others of the same model and software");
  command.footer("Examples:\n  regatta run gemm n=4096 --per-device --repeat 3\n  regatta outliers 17");
  const auto job = AddJobArgument(command);

  return [job](const Globals& globals) {
    Client client = globals.Connect();
    const std::vector<v1::Run> runs = client.ListRuns(job(client));
    const OutlierSearch search = FindOutliers(runs);
    Print(globals.json ? OutliersJson(search) : RenderOutliers(search, StandardOutput()));
    return 0;
  };
}

const Registration<Command> kOutliersCommand({.name = "outliers",
                                              .order = {CommandGroup::kWatching, 50},
                                              .declare = DeclareOutliers});

}  // namespace
}  // namespace regatta
