#include "base/error.h"
#include "cli/client/client.h"
#include "cli/commands/support/command.h"
#include "cli/commands/support/links.h"
#include "cli/terminal/terminal.h"
#include "core/types/page_paths.h"
#include "present/html/query.h"
#include "present/json/json.h"
#include "system/browser.h"

namespace regatta {
namespace {

struct OpenFlags {
  std::string what;
  bool only_print = false;
};

std::string PathToOpen(Client& client, const std::string& what, const std::string& pages) {
  if (what.empty()) return "/";
  if (what.starts_with('/')) return what;
  if (what.starts_with(pages + "/")) return what.substr(pages.size());
  if (what.find("://") != std::string::npos)
    throw Invalid("that is not one of this server's pages, which are at {}", pages);
  return JobPage(client.GetJob(ResolveJob(client, what)).job().id());
}

int OpenPage(const OpenFlags& options, const Globals& globals) {
  Client client = globals.Connect();
  const std::string pages = LinkTo(client, "");
  if (pages.empty())
    throw Invalid(
        "this server shows its pages only on its own machine, if it has any; its administrator can share "
        "them with --web-url");
  const std::string path = PathToOpen(client, options.what, pages);
  const std::string sign_in =
      pages + Query().Add("code", client.CreateSignInCode()).Add("next", path).AppendTo("/sign-in");
  if (globals.json) {
    Print(PageLinkJson(pages + path, sign_in));
  } else if (!options.only_print && OpenInBrowser(sign_in)) {
    PrintMessage(fmt::format("Opened {}{}", pages, path));
  } else {
    PrintMessage("This address signs one browser in as you, within five minutes:");
    Print(sign_in + "\n");
  }
  return 0;
}

Action DeclareOpen(CLI::App& command) {
  command.description("Open one of the server's pages in a browser, signed in");
  command.footer("Examples:\n  regatta open\n  regatta open last\n  regatta open /findings --print");
  const auto options = std::make_shared<OpenFlags>();
  command
      .add_option("JOB", options->what, "A job's number or name, or a page's address (default: the fleet)")
      ->type_name("");
  command.add_flag("--print", options->only_print, "Print the address, and start no browser");
  return [options](const Globals& globals) { return OpenPage(*options, globals); };
}

const Registration<Command> kOpenCommand({.name = "open",
                                          .order = {CommandGroup::kResults, 15},
                                          .declare = DeclareOpen});

}  // namespace
}  // namespace regatta
