#include "cli/client.h"
#include "cli/command.h"
#include "cli/render/finding_view.h"
#include "cli/render/json.h"
#include "cli/terminal/terminal.h"

namespace regatta {

Action DeclareExplain(CLI::App& command) {
  command.description("Show a finding's before and after, and what else differs between them");
  command.footer("Examples:\n  regatta explain 3");
  const auto id = AddFindingArgument(command);

  return [id](const Globals& globals) {
    const v1::Finding finding = globals.Connect().ExplainFinding(*id);
    Print(globals.json ? FindingJson(finding) : RenderExplanation(finding, StandardOutput()));
    return 0;
  };
}

}  // namespace regatta
