#include <absl/strings/strip.h>

#include "cli/client/client.h"
#include "cli/commands/support/command.h"
#include "cli/stack/servers.h"
#include "cli/stack/stack.h"
#include "cli/stack/status_view.h"
#include "cli/terminal/terminal.h"
#include "core/types/http_url.h"
#include "present/json/json.h"
#include "rpc/address.h"
#include "spec/endpoint_options.h"
#include "spec/secret_options.h"
#include "system/home.h"

namespace regatta {
namespace {

// Either part of HOST:PORT may be left out.
std::string WithPort(const std::string& text) {
  if (text.starts_with(':')) return "0.0.0.0" + text;
  return text.empty() || (text.find(':') != std::string::npos && !text.ends_with(']'))
             ? text
             : fmt::format("{}:{}", text, kDefaultPort);
}

Action DeclareUp(CLI::App& command) {
  command.description("Start a private PostgreSQL, a server and an agent, or whichever of them is missing");
  command.footer(
      "Examples:\n  regatta up\n  regatta up --name laptop --label owner=ada\n  REGATTA_HOME=/tmp/other "
      "regatta up");
  const auto changes = std::make_shared<StackChanges>();
  command
      .add_option_function<std::string>(
          "--listen",
          [changes](const std::string& text) {
            changes->listen = text == "off" ? "" : WithPort(std::string(absl::StripPrefix(text, "tls://")));
          },
          "From now on, also serve other machines here, with TLS; `off` ends that")
      ->type_name("ADDRESS");
  command
      .add_option_function<std::string>(
          "--advertise", [changes](const std::string& text) { changes->advertise = WithPort(text); },
          "The address that they reach it by, if that is another")
      ->type_name("ADDRESS");
  command
      .add_option_function<std::string>(
          "--web-url",
          [changes](const std::string& text) { changes->web_url = text == "off" ? "" : ParseWebUrl(text); },
          "From now on, the address at which a proxy serves the pages; `off` ends that")
      ->type_name("URL");
  command.add_option("--name", changes->name, "The agent's name from now on (at first: the host's)");
  command
      .add_option_function<std::vector<std::string>>(
          "--label", [changes](const std::vector<std::string>& labels) { changes->labels = labels; },
          "The agent's own labels from now on; may be repeated")
      ->type_name("KEY=VALUE");

  command
      .add_option_function<std::vector<std::string>>(
          "--allow", [changes](const std::vector<std::string>& kinds) { changes->allowed = kinds; },
          "Until `down`, also run users' own commands or models with your rights, or send requests to "
          "endpoints")
      ->delimiter(',')
      ->check(CLI::IsMember({"commands", "models", "endpoints"}));
  command
      .add_option("--run-as", changes->run_as,
                  "Until `down`, run commands and models as this user instead. It needs root")
      ->type_name("USER");
  const auto endpoints = std::make_shared<EndpointOptions>();
  endpoints->Declare(command);
  const auto secrets = std::make_shared<std::vector<std::string>>();
  DeclareAgentSecrets(command, *secrets);

  return [changes, endpoints, secrets](const Globals& globals) {
    if (!secrets->empty()) changes->secrets = *secrets;
    if (!endpoints->addresses.empty()) changes->endpoints = endpoints->addresses;
    if (!endpoints->keys.empty()) changes->endpoint_keys = endpoints->keys;
    const Stack stack(Home());
    stack.Up(*changes);
    const StackState state = stack.Inspect();
    PrintMessage(fmt::format("Regatta is up at {}, with its data in {}.", state.server, Home().string()));
    if (!state.listen.empty())
      PrintMessage(fmt::format("Other machines can join at {}, with `regatta token create --role agent`.",
                               state.listen));
    if (exists(LoginFile()))
      PrintMessage("You are logged in to another server, which commands use until `regatta logout`.");
    if (globals.json) Print(StatusJson(state, Client(stack.Owner()).GetStatus()));
    return 0;
  };
}

const Registration<Command> kUpCommand({.name = "up",
                                        .order = {CommandGroup::kLocalStack, 10},
                                        .declare = DeclareUp});

}  // namespace
}  // namespace regatta
