#include "present/text/fleet_view.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <optional>

#include "core/plan/devices.h"
#include "core/plan/runtimes.h"
#include "core/telemetry/reading.h"
#include "core/types/params.h"
#include "present/text/table.h"
#include "present/text/units.h"

namespace regatta {
namespace {

constexpr int kWidestModel = 24;

Cell StateOf(const v1::Agent& agent) {
  if (!agent.online()) return {"offline since " + FormatTime(agent.last_seen_at()), Tone::kWarning};
  if (agent.has_run_id()) return {fmt::format("on run {}", agent.run_id()), Tone::kGood};
  if (agent.drained().contains(kHost)) return {"drained", Tone::kWarning};
  const std::string& objection = agent.state().holding_back();
  return objection.empty() ? Cell{"idle", Tone::kGood} : Cell{"holding back: " + objection, Tone::kWarning};
}

std::string Drained(const v1::Agent& agent) {
  std::vector<std::string> parts;
  for (const auto& [what, why] :
       std::map<std::string, std::string>(agent.drained().begin(), agent.drained().end()))
    parts.push_back(why.empty() ? what : fmt::format("{} ({})", what, why));
  return fmt::to_string(fmt::join(parts, ", "));
}

void SetReadings(Table& table, const v1::Agent& agent, const std::string& device) {
  const std::optional<double> busy = ReadingOf(agent.state(), device, quantity::kUtilization);
  const std::optional<double> derived = ReadingOf(agent.state(), device, quantity::kPowerDerivedUtilization);
  table.SetNumber("use", busy ? fmt::format("{:.0f}%", 100 * *busy) : "");
  table.Set("#bar", {.tone = Tone::kAccent, .bar = busy});
  table.SetNumber("use by power", derived ? fmt::format("{:.0f}%", 100 * *derived) : "");
  for (const Quantity& what : {quantity::kMemory, quantity::kPower, quantity::kTemperature}) {
    const bool of_job = device == "cpu" && what.name == quantity::kMemory.name && agent.has_run_id();
    const std::optional<double> value = ReadingOf(agent.state(), of_job ? "job" : device, what);
    table.SetNumber(std::string(what.name), value ? FormatQuantity(*value, what.unit) : "");
  }
  table.Set("#remarks",
            {ReadingOf(agent.state(), device, quantity::kThrottled).value_or(0) > 0 ? "throttled" : "",
             Tone::kWarning});
}

}  // namespace

std::string RenderAgents(std::span<const v1::Agent> agents, const Screen& screen) {
  Table table;
  for (const v1::Agent& agent : agents) {
    Params labels = agent.labels();
    labels.erase("name");
    table.StartRow();
    table.Set("name", {agent.name()});
    table.Set("state", StateOf(agent));
    table.Set("drained", {Drained(agent), Tone::kWarning});
    table.Set("devices", {fmt::to_string(fmt::join(KindsOf(agent), ","))});
    table.Set("runtime", {VersionsOf(agent)});
    table.Set("labels", {FormatParams(labels)});
  }
  return table.Render(screen);
}

std::string RenderTop(std::span<const v1::Agent> agents, const Screen& screen) {
  Table table;
  for (const v1::Agent& agent : agents) {
    table.StartRow();
    table.Set("machine", {agent.name(), Tone::kStrong});
    table.Set("state", StateOf(agent));
    if (!agent.online()) continue;
    table.Set("device", {"cpu"});
    table.Set("model", {Shorten(Lookup(agent.labels(), "cpu"), kWidestModel)});
    SetReadings(table, agent, "cpu");
    for (const v1::Device& device : agent.devices()) {
      table.StartRow();
      table.Set("device", {device.name()});
      table.Set("model", {Shorten(Printable(device.model()), kWidestModel)});
      SetReadings(table, agent, device.name());
    }
  }
  return table.Render(screen);
}

}  // namespace regatta
