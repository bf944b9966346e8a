#include "cli/client/client.h"
#include "cli/commands/support/command.h"
#include "cli/terminal/terminal.h"
#include "present/json/json.h"
#include "present/text/finding_view.h"

namespace regatta {
namespace {

Action DeclareRegressions(CLI::App& command) {
  command.description("List the confirmed changes for the worse in the results of schedules");
  command.footer("Examples:\n  regatta regressions\n  regatta regressions --all --json");
  const auto all = std::make_shared<bool>(false);
  command.add_flag("--all", *all, "Also those that were accepted or recovered from");

  return [all](const Globals& globals) {
    const std::vector<v1::Finding> findings = globals.Connect().ListFindings(*all);
    if (findings.empty()) PrintMessage(*all ? "There are no findings." : "There are no open findings.");
    Print(globals.json ? FindingsJson(findings) : RenderFindings(findings, StandardOutput()));
    return 0;
  };
}

const Registration<Command> kRegressionsCommand({.name = "regressions",
                                                 .order = {CommandGroup::kWatching, 20},
                                                 .declare = DeclareRegressions});

}  // namespace
}  // namespace regatta
