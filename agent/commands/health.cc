#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "agent/commands/command.h"
#include "agent/commands/local_run.h"
#include "present/json/health_json.h"
#include "present/text/health_view.h"
#include "spec/health_options.h"

namespace regatta {

AgentAction DeclareLocalHealth(CLI::App& command) {
  command.description(
      "Say whether each device is healthy and as it should be, without a server. Exits with 1 on `fail` or "
      "`unknown`");
  command.footer("Examples:\n  regatta-agent health\n  regatta-agent health --level full --expect h100.yaml");
  const auto options = std::make_shared<HealthOptions>();
  const auto as_json = std::make_shared<bool>();
  options->Declare(command);
  command.add_flag("--json", *as_json, "Print one JSON document");
  return [options, as_json](const AgentSettings& settings, const std::vector<std::string>& /*command*/) {
    const v1::JobSpec spec = options->MakeSpec();
    Monitor monitor(MakeProbes(settings));
    const v1::Run run = CheckHealthLocally(settings, monitor, spec);
    const std::vector<MachineHealth> machines = HealthOfRuns({&run, 1});
    fmt::print("{}", *as_json ? Dump(HealthJson(machines)) : RenderHealth(machines, options->details, {}));
    if (const std::string saved = options->Save(machines); !saved.empty()) fmt::println(stderr, "{}", saved);
    return options->ExitStatus(machines);
  };
}

}  // namespace regatta
