#include <iostream>

#include "base/error.h"
#include "cli/client/client.h"
#include "cli/commands/support/command.h"
#include "cli/stack/servers.h"
#include "cli/terminal/terminal.h"
#include "present/json/json.h"
#include "present/text/access_view.h"

namespace regatta {
namespace {

Action DeclareLogin(CLI::App& command) {
  command.description("Trade a token for your own credential. Commands then use its server");
  command.footer("Examples:\n  regatta login regatta://…\n  regatta login - <ada.token");
  const auto text = std::make_shared<std::string>();
  command.add_option("TOKEN", *text, "From `regatta token create`, or - to read it from standard input")
      ->type_name("")
      ->required();

  return [text](const Globals& globals) {
    Endpoint token =
        Endpoint::Parse(*text == "-" ? std::string(std::istreambuf_iterator(std::cin), {}) : *text);
    token.Redirect(globals.server);
    std::filesystem::create_directories(LoginFile().parent_path());
    Client client(token);
    const v1::RedeemTokenResponse traded = client.RedeemToken();
    Endpoint own = client.endpoint();
    own.secret = traded.secret();
    own.Save(LoginFile());
    PrintMessage(fmt::format("Logged in to {} as {}, with the role {}.", own.address,
                             traded.credential().name(), traded.credential().role()));
    if (globals.json) Print(CredentialJson(traded.credential()));
    return 0;
  };
}

const Registration<Command> kLoginCommand({.name = "login",
                                           .order = {CommandGroup::kAccess, 10},
                                           .declare = DeclareLogin});

}  // namespace
}  // namespace regatta
