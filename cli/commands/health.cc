#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <memory>

#include "cli/commands/support/command.h"
#include "cli/commands/support/follow.h"
#include "cli/commands/support/links.h"
#include "cli/terminal/terminal.h"
#include "core/health/checks.h"
#include "core/types/page_paths.h"
#include "present/json/health_json.h"
#include "present/text/health_view.h"
#include "spec/health_options.h"

namespace regatta {
namespace {

void TellWhatWasDrained(std::span<const MachineHealth> machines) {
  for (const auto& [machine, report] : machines) {
    for (const v1::DeviceHealth& device : report.devices()) {
      if (device.verdict() == health::kFail)
        PrintMessage(fmt::format("Drained {} of {}. `regatta undrain {}` puts it back in service.",
                                 device.device(), machine, machine));
    }
  }
}

int CheckFleetsHealth(const HealthOptions& options, const std::string& selector, const Globals& globals) {
  v1::JobSpec spec = options.MakeSpec();
  spec.set_selector(selector);
  Client client = globals.Connect();
  const JobId job = StartJob(client, spec);
  if (!AwaitJob(client, job, OnInterrupt::kCancel)) return kInterrupted;
  const std::vector<MachineHealth> machines = HealthOfRuns(client.ListRuns(job));
  if (!globals.json) Print(RenderHealth(machines, options.details, StandardOutput()));
  if (const std::string saved = options.Save(machines); !saved.empty()) PrintMessage(saved);
  if (options.drain) TellWhatWasDrained(machines);
  if (globals.json) {
    Json json = HealthJson(machines);
    json["job"] = IdJson(job.value);
    Print(Dump(json));
  } else {
    PrintLink(client, JobPage(job.value));
  }
  return options.ExitStatus(machines);
}

Action DeclareHealth(CLI::App& command) {
  command.description(
      "Say whether each device is healthy and as it should be. Exits with 1 on `fail` or `unknown`");
  command.footer(R"(Examples:
  regatta health --on name=gpu-7
  regatta health --on name=gpu-1 --level full --save h100.yaml
  regatta health --on accelerator --expect h100.yaml --drain
  regatta health --on name=gpu-7 --level burn-in --duration 2h
  regatta schedule add checkup health drain=yes --cron @daily)");
  const auto options = std::make_shared<HealthOptions>();
  const auto selector = std::make_shared<std::optional<std::string>>();
  AddSelectorOption(command, *selector, "A label selector, or `all` (default: every agent that is online)");
  options->Declare(command);
  command.add_flag("--drain", options->drain, "Take each device that fails out of service");
  return [options, selector](const Globals& globals) {
    return CheckFleetsHealth(*options, selector->value_or(""), globals);
  };
}

const Registration<Command> kHealthCommand({.name = "health",
                                            .order = {CommandGroup::kFleet, 45},
                                            .declare = DeclareHealth});

}  // namespace
}  // namespace regatta
