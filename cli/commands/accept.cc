#include "cli/client.h"
#include "cli/command.h"
#include "cli/render/finding_view.h"
#include "cli/render/json.h"
#include "cli/terminal/terminal.h"

namespace regatta {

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

}  // namespace regatta
