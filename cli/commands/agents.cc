#include <fmt/ranges.h>

#include "cli/client.h"
#include "cli/command.h"
#include "cli/render/json.h"
#include "cli/render/task_columns.h"
#include "cli/render/units.h"

namespace regatta {
namespace {

Cell StateOf(const v1::Agent& agent) {
  if (!agent.online()) return {"offline since " + FormatTime(agent.last_seen_at()), Tone::kWarning};
  return {agent.has_run_id() ? fmt::format("on run {}", agent.run_id()) : "idle", Tone::kGood};
}

std::string RenderAgents(std::vector<v1::Agent> agents) {
  Table table;
  for (v1::Agent& agent : agents) {
    agent.mutable_labels()->erase("name");
    table.StartRow();
    table.Set("name", {agent.name()});
    table.Set("state", StateOf(agent));
    table.Set("devices", {fmt::to_string(fmt::join(agent.runtimes(0).devices(), ","))});
    table.Set("runtime", {agent.runtimes(0).version()});
    table.Set("labels", {FormatParams(agent.labels())});
  }
  return table.Render(StandardOutput());
}

}  // namespace

Action DeclareAgents(CLI::App& command) {
  command.description("List the machines that have joined, with their devices and labels");
  command.footer("Examples:\n  regatta agents\n  regatta agents --on 'os=linux,cpus>8'");
  const auto selector = std::make_shared<std::string>();
  command.add_option("--on", *selector, "Only those that match")->type_name("SELECTOR");

  return [selector](const Globals& globals) {
    const std::vector<v1::Agent> agents = Client(globals.server).ListAgents(*selector);
    if (agents.empty()) Say("No agent has joined yet.");
    Print(globals.json ? AgentsJson(agents) : RenderAgents(agents));
    return 0;
  };
}

}  // namespace regatta
