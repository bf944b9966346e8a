#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include "base/error.h"
#include "cli/commands/support/command.h"
#include "cli/terminal/terminal.h"
#include "present/json/rental_json.h"
#include "present/text/rental_view.h"
#include "spec/rent_options.h"

namespace regatta {
namespace {

struct ProviderFlags {
  std::string name;
  std::string kind;
  std::vector<std::string> types;
  std::string monthly_cap;
  std::vector<std::string> allowed;
  std::vector<std::string> settings;
  bool replace = false;
  bool abandon = false;
};

v1::SetProviderRequest ProviderRequest(const ProviderFlags& options) {
  v1::SetProviderRequest request;
  request.set_replace(options.replace);
  v1::Provider& provider = *request.mutable_provider();
  provider.set_name(options.name);
  provider.set_kind(options.kind);
  provider.set_monthly_cap(ParseUsd("--monthly-cap", options.monthly_cap));
  for (const std::string& type : options.types) provider.add_types(absl::StripAsciiWhitespace(type));
  provider.mutable_allowed()->Assign(options.allowed.begin(), options.allowed.end());
  for (const std::string& setting : options.settings) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(setting, absl::MaxSplits('=', 1));
    if (parts.second.empty())
      throw Invalid("write a setting as KEY=VALUE or TYPE:KEY=VALUE, unlike '{}'", setting);
    if (!provider.mutable_settings()->insert(parts).second) throw Invalid("{} is given twice", parts.first);
  }
  return request;
}

int RunProvider(const std::string& verb, const ProviderFlags& options, const Globals& globals) {
  Client client = globals.Connect();
  if (verb == "add") client.SetProvider(ProviderRequest(options));
  if (verb == "pause" || verb == "resume") client.PauseProvider(options.name, verb == "pause");
  if (verb == "remove") client.RemoveProvider(options.name, options.abandon);
  const std::vector<v1::Provider> providers = client.ListProviders();
  if (providers.empty()) PrintMessage("There are no providers.");
  Print(globals.json ? ProvidersJson(providers) : RenderProviders(providers, StandardOutput()));
  return 0;
}

Action DeclareProvider(CLI::App& command) {
  command.description("Say where machines may be rented, which types, and for how much a month");
  command.footer(R"(Examples:
  regatta provider add aws --kind ec2 --types p4d.24xlarge,g5.xlarge --monthly-cap 500 region=us-east-1 image=ami-0abc
  regatta provider add gcp --kind skypilot --types g2-standard-4 --monthly-cap 200 infra=gcp/us-central1
  regatta provider add lab --kind slurm --types cpu,a100 --monthly-cap 100 a100:partition=gpu a100:gpus=1
  regatta provider list)");
  command.require_subcommand(1);
  const auto options = std::make_shared<ProviderFlags>();
  const auto verb = [&](const char* name, const char* help) -> CLI::App& {
    CLI::App& inner = *command.add_subcommand(name, help);
    inner.add_option("NAME", options->name, "")->type_name("")->required();
    return inner;
  };
  CLI::App& add = verb("add", "Add one. Its program and its credentials must be on the server's machine");
  add.add_option("SETTING", options->settings, "KEY=VALUE, or TYPE:KEY=VALUE for one type")->type_name("");
  add.add_option("--kind", options->kind, "ec2, skypilot or slurm")->type_name("KIND")->required();
  add.add_option("--types", options->types, "The types of machine that may be rented")
      ->type_name("TYPE,…")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->required();
  add.add_option("--monthly-cap", options->monthly_cap,
                 "The most that its rentals may cost in a calendar month")
      ->type_name("USD")
      ->required();
  add.add_option("--allow", options->allowed,
                 "Let its machines run users' own `commands` or `models`, or load `endpoints`")
      ->type_name("WHAT,…")
      ->delimiter(',')
      ->allow_extra_args(false);
  add.add_flag("--replace", options->replace, "Take the place of any with that name");
  add.footer(R"(Settings:
  ec2        region and image; profile, subnet, security_group, launch_template, spot=yes
  skypilot   infra; instance_type (default: the type), accelerators, image, spot=yes
  slurm      partition (default: the type), gpus, constraint, account, qos, output, exclusive=no, cpus, memory
  all        python or runner, health=no, max_time (default: 6h), network=public|private|loopback)");
  command.add_subcommand("list", "List them, with this month's spend");
  verb("pause", "Neither launch nor end its machines for now");
  verb("resume", "Launch and end its machines again, as after a restore");
  verb("remove", "Remove one. Its rentals stay listed")
      .add_flag("--abandon", options->abandon,
                "Even if some of its machines have not ended. Nothing will end them");
  return [options, &command](const Globals& globals) {
    return RunProvider(command.get_subcommands()[0]->get_name(), *options, globals);
  };
}

const Registration<Command> kProviderCommand({.name = "provider",
                                              .order = {CommandGroup::kFleet, 80},
                                              .declare = DeclareProvider});

}  // namespace
}  // namespace regatta
