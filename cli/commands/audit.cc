#include "cli/client/client.h"
#include "cli/commands/support/command.h"
#include "cli/terminal/terminal.h"
#include "present/json/json.h"
#include "present/text/access_view.h"

namespace regatta {
namespace {

Action DeclareAudit(CLI::App& command) {
  command.description("List who submitted, changed or was refused what, the newest first");
  command.footer("Examples:\n  regatta audit\n  regatta audit --limit 1000 --json");
  const auto limit = std::make_shared<int>(0);
  command.add_option("--limit", *limit, "How many entries to list (default: 50)")->type_name("N");

  return [limit](const Globals& globals) {
    const std::vector<v1::AuditEntry> entries = globals.Connect().ListAudit(*limit);
    Print(globals.json ? AuditJson(entries) : RenderAudit(entries, StandardOutput()));
    return 0;
  };
}

const Registration<Command> kAuditCommand({.name = "audit",
                                           .order = {CommandGroup::kAccess, 40},
                                           .declare = DeclareAudit});

}  // namespace
}  // namespace regatta
