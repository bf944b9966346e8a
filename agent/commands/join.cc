#include "agent/commands/command.h"
#include "agent/link/enrolment.h"
#include "agent/settings/remembered.h"
#include "base/error.h"
#include "core/types/labels.h"

namespace regatta {

AgentAction DeclareJoin(CLI::App& command) {
  struct Options {
    std::string token;
    std::filesystem::path file;
    bool only = false;
  };
  const auto options = std::make_shared<Options>();
  command.description(
      "Trade a token for this machine's own credential, unless it has one, and start taking work");
  command.footer(
      "Examples:\n  regatta-agent join regatta://…\n  REGATTA_TOKEN=… regatta-agent join --ephemeral "
      "--exit-when-idle 10m");
  CLI::Option* token = command
                           .add_option("TOKEN", options->token,
                                       "From `regatta token create --role agent`. Or set REGATTA_TOKEN")
                           ->type_name("");
  command.add_option("--token-file", options->file, "A file with the token. Or set REGATTA_TOKEN_FILE")
      ->check(CLI::ExistingFile)
      ->excludes(token);
  command.add_flag("--no-start", options->only, "Only get the credential. `regatta-agent` starts later");

  return [options](const AgentSettings& settings, const std::vector<std::string>& /*command*/) {
    std::optional<Endpoint> given = options->file.empty() ? settings.token : Endpoint::Load(options->file);
    if (!options->token.empty()) given = Endpoint::Parse(options->token);
    if (!given) throw Invalid("give the token as an argument, with --token-file, or in REGATTA_TOKEN");
    CheckLabels(ParseLabels(settings.labels));
    if (!options->only) return Serve(settings, given, /*remember=*/true);
    Enrol(settings, given);
    RememberSettings(settings);
    return 0;
  };
}

}  // namespace regatta
