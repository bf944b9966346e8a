#include "cli/client/client.h"
#include "cli/commands/support/command.h"
#include "cli/terminal/terminal.h"
#include "present/json/json.h"
#include "present/text/finding_view.h"

namespace regatta {
namespace {

Action DeclareAccept(CLI::App& command) {
  command.description("Close a finding, and make its new level the baseline");
  command.footer("Examples:\n  regatta accept 3");
  const auto id = AddFindingArgument(command);

  return [id](const Globals& globals) {
    const v1::Finding finding = globals.Connect().AcceptFinding(*id);
    Print(globals.json ? FindingJson(finding) : RenderFindings({&finding, 1}, StandardOutput()));
    return 0;
  };
}

const Registration<Command> kAcceptCommand({.name = "accept",
                                            .order = {CommandGroup::kWatching, 40},
                                            .declare = DeclareAccept});

}  // namespace
}  // namespace regatta
