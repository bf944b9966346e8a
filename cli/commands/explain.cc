#include "cli/client/client.h"
#include "cli/commands/support/command.h"
#include "cli/commands/support/links.h"
#include "cli/terminal/terminal.h"
#include "core/types/page_paths.h"
#include "present/json/json.h"
#include "present/text/finding_view.h"

namespace regatta {
namespace {

Action DeclareExplain(CLI::App& command) {
  command.description("Show a finding's before and after, and what else differs between them");
  command.footer("Examples:\n  regatta explain 3");
  const auto id = AddFindingArgument(command);

  return [id](const Globals& globals) {
    Client client = globals.Connect();
    const v1::Finding finding = client.ExplainFinding(*id);
    Print(globals.json ? FindingJson(finding) : RenderExplanation(finding, StandardOutput()));
    if (!globals.json) PrintLink(client, FindingPage(*id));
    return 0;
  };
}

const Registration<Command> kExplainCommand({.name = "explain",
                                             .order = {CommandGroup::kWatching, 30},
                                             .declare = DeclareExplain});

}  // namespace
}  // namespace regatta
