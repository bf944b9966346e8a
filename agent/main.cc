#include <CLI/CLI.hpp>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <cstring>

#include "agent/commands/command.h"
#include "agent/settings/remembered.h"
#include "base/durations.h"
#include "base/error.h"
#include "spec/completions.h"
#include "spec/endpoint_options.h"
#include "spec/run_options.h"
#include "spec/secret_options.h"
#include "system/home.h"
#include "system/program.h"
#include "system/user.h"

namespace regatta {
namespace {

// Other processes can read a program's first arguments and variables for as long as it runs.
void HideTokens(std::span<char*> arguments) {
  const auto blank = [](char* text) { std::fill_n(text, std::strlen(text), '*'); };
  for (char* argument : arguments) {
    if (std::strstr(argument, "regatta://") != nullptr) blank(argument);
  }
  if (char* variable = std::getenv("REGATTA_TOKEN")) blank(variable);
}

int Main(int argc, char** argv) {
  std::span<char*> arguments(argv, argc);
  const std::vector<std::string> argv_after_dashes = TakeCommand(arguments);
  AgentSettings settings{.token = Endpoint::FromEnvironment(), .runner = SiblingProgram("regatta-runner")};
  CLI::App app("Runs a Regatta server's benchmarks on this machine.", "regatta-agent");
  app.get_formatter()->enable_footer_formatting(false);
  app.set_version_flag("--version", REGATTA_VERSION);
  app.add_option("--server", settings.server,
                 "Reach the server at this address, and not at the one in its token")
      ->envname("REGATTA_SERVER");
  app.add_option("--proxy", settings.proxy, "Reach it through this HTTP proxy (default: https_proxy)")
      ->type_name("URL");
  app.add_flag("--ephemeral", settings.ephemeral,
               "Leave the fleet on stopping, or after a few minutes of silence. The history stays");
  app.add_option_function<std::string>(
         "--exit-when-idle", [&](const std::string& text) { settings.longest_idle = ParseDuration(text); },
         "Stop after this long without work")
      ->type_name("TIME");
  app.add_option("--name", settings.name, "This machine's name in results (default: its host name)");
  app.add_option("--label", settings.labels, "A label for selectors; may be repeated")
      ->type_name("KEY=VALUE");
  app.add_option("--state", settings.state,
                 "Where its identity and spool live (default: agent/ in REGATTA_HOME)");
  app.add_option("--runner", settings.runner,
                 "The regatta-runner to use (default: the one beside this program, if there is one)")
      ->check(CLI::ExistingFile);
  app.add_flag(
      "--share-host", settings.host_lock.shared,
      "Benchmark beside other sharing agents on this host instead of taking turns; results are flagged");
  app.add_option("--host-lock", settings.host_lock.folder,
                 "The folder by which this host's agents take turns")
      ->envname("REGATTA_HOST_LOCK")
      ->capture_default_str();
  app.add_option(
         "--allow", settings.allowed,
         "Also run users' own `commands` or `models`, or send requests to `endpoints`. The first two can do "
         "all that this agent can, unless --run-as is given")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember({"commands", "models", "endpoints"}));
  EndpointOptions endpoints;
  endpoints.Declare(app);
  std::vector<std::string> secrets;
  DeclareAgentSecrets(app, secrets);
  app.add_option("--run-as", settings.run_as, "Run commands and models as this user. The agent must be root")
      ->type_name("USER");
  app.add_option("--container-engine", settings.container_engine,
                 "What runs an --image (default: docker, or else podman)")
      ->type_name("PROGRAM");
  app.add_option("--peer-address", settings.peer_address,
                 "How the other nodes of a run reach this one (default: its host name)")
      ->type_name("HOST");
  app.add_option("--only-when", settings.only_when,
                 "Take work only while these hold, and hand a run back when one ends")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember({"idle", "ac-power"}));
  app.add_option("--require-health", settings.required_health,
                 "Make a quick health check at the start, and take no work if its verdict is worse than this")
      ->check(CLI::IsMember({"pass", "warn", "unknown"}))
      ->type_name("VERDICT");
  app.add_option("--health-file", settings.health_file,
                 "What that check expects, as `health --save` writes it")
      ->type_name("FILE");
  app.add_option("--system-root", settings.system_root,
                 "Where the host's /proc and /sys are, if a container has them elsewhere")
      ->check(CLI::ExistingDirectory);
  app.fallthrough()->require_subcommand(0, 1);
  std::map<CLI::App*, AgentAction> actions;
  for (const auto& [name, declare] : {std::pair("doctor", &DeclareDoctor),
                                      {"health", &DeclareLocalHealth},
                                      {"join", &DeclareJoin},
                                      {"run", &DeclareLocalRun},
                                      {"runtime", &DeclareRuntime}}) {
    CLI::App* command = app.add_subcommand(name);
    actions[command] = declare(*command);
  }
  const CLI::App& completions = DeclareCompletions(app);
  try {
    app.parse(static_cast<int>(arguments.size()), arguments.data());
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  if (completions.parsed()) return 0;
  HideTokens(arguments);
  settings.state = std::filesystem::absolute(settings.state.empty() ? Home() / "agent" : settings.state);
  const std::string given_server = settings.server;
  RecallSettings(settings);
  // A new token may be for another server.
  if (app.got_subcommand("join")) settings.server = given_server;
  if (!settings.health_file.empty()) settings.health_file = std::filesystem::absolute(settings.health_file);
  if (!settings.health_file.empty() && settings.required_health.empty())
    throw Invalid("--health-file goes with --require-health");
  settings.runner = std::filesystem::absolute(settings.runner);
  settings.endpoints = EndpointRules::Parse(endpoints.addresses, endpoints.keys);
  settings.secrets = ReadSecrets(secrets);
  if (!settings.run_as.empty() && (User(settings.run_as).id == 0 || geteuid() != 0))
    throw Invalid("--run-as needs an agent that runs as root, and a user who is not root");
  return app.get_subcommands().empty() ? Serve(settings, settings.token)
                                       : actions.at(app.get_subcommands()[0])(settings, argv_after_dashes);
}

}  // namespace
}  // namespace regatta

int main(int argc, char** argv) {
  spdlog::set_default_logger(spdlog::stderr_color_mt("agent"));
  return regatta::RunProgram([&] { return regatta::Main(argc, argv); },
                             [](std::string_view message) { spdlog::critical("{}", message); });
}
