#include <fmt/format.h>

#include "cli/client/client.h"
#include "cli/commands/support/command.h"
#include "cli/terminal/terminal.h"
#include "present/json/json.h"
#include "present/text/access_view.h"
#include "present/text/units.h"
#include "spec/token_options.h"

namespace regatta {
namespace {

struct TokenFlags {
  TokenOptions token;
  bool all = false;
  std::int64_t id = 0;
};

void Create(Client& client, const TokenOptions& options, const Globals& globals) {
  v1::CreateTokenRequest request;
  options.Fill(request);
  const v1::CreateTokenResponse made = client.CreateToken(request);
  const v1::Credential& token = made.credential();
  const Endpoint endpoint = Endpoint::Parse(made.token());
  if (!options.file().empty()) endpoint.Save(options.file());
  const std::string shown = options.file().empty() ? made.token() : "";
  if (globals.json || !shown.empty()) Print(globals.json ? CredentialJson(token, shown) : shown + "\n");
  PrintMessage(fmt::format("Token {} is for `{} TOKEN`{}.", token.id(),
                           token.role() == "agent" ? "regatta-agent join" : "regatta login",
                           token.has_expires_at() ? " until " + FormatTime(token.expires_at()) : ""));
  if (endpoint.fingerprint == Endpoint::kPlain)
    PrintMessage(
        "The server listens only on loopback. For other machines, first run `regatta up --listen ADDRESS`.");
}

Action DeclareToken(CLI::App& command) {
  command.description("Let machines and people in, and shut them out again");
  command.footer(R"(Examples:
  regatta token create --role agent --ttl 1h
  regatta token create --role agent --uses 100 --ttl 30d -o fleet.token
  regatta token create --role submitter --allow-code --name ci --ttl 90d
  regatta token list
  regatta token revoke 7)");
  command.require_subcommand(1);
  const auto options = std::make_shared<TokenFlags>();
  CLI::App* create = command.add_subcommand(
      "create", "Print a token, which holds the address, the CA's fingerprint and a secret");
  options->token.Declare(*create);
  CLI::App* list =
      command.add_subcommand("list", "List tokens, and the credentials that they were traded for");
  list->add_flag("--all", options->all, "Also those that are expired, spent or revoked");
  command.add_subcommand("revoke", "End one at once. What a token was traded for has its own id")
      ->add_option("ID", options->id, "As `list` shows it")
      ->type_name("")
      ->required();

  return [options, create, list](const Globals& globals) {
    Client client = globals.Connect();
    if (create->parsed()) {
      Create(client, options->token, globals);
      return 0;
    }
    const std::vector<v1::Credential> found =
        list->parsed() ? client.ListTokens(options->all) : std::vector{client.RevokeToken(options->id)};
    Print(globals.json ? CredentialsJson(found) : RenderCredentials(found, StandardOutput()));
    return 0;
  };
}

const Registration<Command> kTokenCommand({.name = "token",
                                           .order = {CommandGroup::kAccess, 30},
                                           .declare = DeclareToken});

}  // namespace
}  // namespace regatta
