#include "base/error.h"
#include "cli/client/client.h"
#include "cli/commands/support/command.h"
#include "cli/stack/servers.h"
#include "cli/terminal/terminal.h"
#include "present/json/json.h"
#include "present/text/access_view.h"

namespace regatta {
namespace {

Action DeclareLogout(CLI::App& command) {
  command.description("Revoke and forget the credential from `login`. Commands then use the local stack");
  command.footer("Examples:\n  regatta logout");

  return [](const Globals& globals) {
    const std::optional<Endpoint> own = Endpoint::Load(LoginFile());
    if (!own) throw Invalid("you are not logged in");
    std::filesystem::remove(LoginFile());
    std::vector<v1::Credential> revoked;
    try {
      Client client(*own);
      revoked.push_back(client.RevokeToken(client.GetCaller().id()));
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::kUnknownCaller)
        PrintMessage(fmt::format("The credential could not be revoked: {}", error.what()));
    }
    PrintMessage(fmt::format("Logged out of {}.", own->address));
    if (globals.json) Print(CredentialsJson(revoked));
    return 0;
  };
}

const Registration<Command> kLogoutCommand({.name = "logout",
                                            .order = {CommandGroup::kAccess, 20},
                                            .declare = DeclareLogout});

}  // namespace
}  // namespace regatta
