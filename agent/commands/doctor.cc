#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <map>
#include <set>
#include <thread>

#include "agent/commands/command.h"
#include "agent/runtimes/runtimes.h"
#include "agent/sampling/monitor.h"
#include "base/error.h"
#include "core/metrics/quantity.h"
#include "core/plan/devices.h"

namespace regatta {
namespace {

void Line(std::string_view state, std::string_view subject, std::string_view text) {
  fmt::println("{:<8} {:<20} {}", state, subject, text);
}

void Remedy(std::string_view text) { Line("", "", text); }

// Samples as it would during a run on every accelerator. Returns the metrics that came, by device.
std::map<std::string, std::set<std::string>> SampleEveryDevice(Monitor& monitor) {
  std::vector<std::string> devices;
  std::ranges::transform(monitor.inventory().devices, std::back_inserter(devices), &v1::Device::name);
  monitor.Begin(devices);
  std::this_thread::sleep_for(std::chrono::milliseconds(1500));
  std::map<std::string, std::set<std::string>> metrics;
  const v1::AgentState state = monitor.State();
  for (const v1::AgentState::Reading& reading : state.readings())
    metrics[reading.device()].insert(reading.metric());
  monitor.End();
  return metrics;
}

void DiagnoseProbes(Monitor& monitor) {
  const auto metrics = SampleEveryDevice(monitor);
  for (const auto& [probe, present, problem] : monitor.Check()) {
    if (problem.description.empty()) {
      Line(present ? "ok" : "absent", probe, present ? "works" : "nothing of its kind is here");
    } else {
      Line("problem", probe, problem.description);
      Remedy(problem.remedy);
    }
  }
  fmt::println("");
  for (const v1::Device& device : monitor.inventory().devices) {
    const std::string memory =
        device.memory() > 0 ? FormatQuantity(static_cast<double>(device.memory()), "bytes") : "";
    Line("found", device.name(), fmt::format("{} {} {}", device.model(), memory, device.id()));
  }
  for (const auto& [device, names] : metrics) Line("samples", device, fmt::to_string(fmt::join(names, ", ")));
  if (std::ranges::none_of(metrics, [](const auto& each) { return each.second.contains("power"); })) {
    Line("absent", "energy", "no power sensor can be read, so results will have no energy");
  }
}

// Returns whether it works.
bool DiagnoseRunner(const AgentSettings& settings, const Inventory& inventory) {
  std::vector<v1::Runtime> runtimes = AddedRuntimes(settings);
  try {
    if (const auto runtime = DescribeDefaultRuntime(settings)) runtimes.insert(runtimes.begin(), *runtime);
  } catch (const Error& error) {
    Line("problem", "runner", error.what());
    Remedy("Put regatta-runner and regatta-keeper beside the agent, or name a runner with --runner.");
    return false;
  }
  std::set<std::string> unusable;
  for (const v1::Device& device : inventory.devices) unusable.insert(KindOf(device.name()));
  for (const v1::Runtime& runtime : runtimes) {
    Line("ok", "runtime",
         fmt::format("{}: {} on {}", runtime.name(), runtime.version(), fmt::join(runtime.devices(), ", ")));
    for (const std::string& kind : runtime.devices()) unusable.erase(kind);
  }
  for (const std::string& kind : unusable) {
    Line("problem", "runtime", fmt::format("none can use {}, so only commands can", kind));
  }
  if (runtimes.empty()) Line("problem", "runtime", "there is none, so only commands can run");
  if (runtimes.empty() || !unusable.empty())
    Remedy("Use this machine's PyTorch: regatta-agent runtime add NAME --python python3");
  return true;
}

int Diagnose(const AgentSettings& settings) {
  spdlog::set_level(spdlog::level::err);  // The probes' warnings are printed below.
  Monitor monitor(MakeProbes(settings));
  const Inventory& inventory = monitor.inventory();
  for (const auto& [name, value] :
       std::map<std::string, std::string>(inventory.facts.begin(), inventory.facts.end()))
    Line("found", name, value);
  Line("labels", "", FormatParams(inventory.labels));
  if (Lookup(inventory.facts, "cloud") == "ec2" && !inventory.labels.contains("instance")) {
    Line("problem", "instance", "this kind of EC2 machine does not tell its type, so it has no price");
    Remedy("Start the agent with --label instance=TYPE.");
  }
  fmt::println("");
  DiagnoseProbes(monitor);
  fmt::println("");
  return DiagnoseRunner(settings, inventory) ? 0 : 1;
}

}  // namespace

AgentAction DeclareDoctor(CLI::App& command) {
  command.description(
      "Say what works on this machine, what does not, and how to fix it. Exits with 1 if no benchmark could "
      "run");
  return [](const AgentSettings& settings, const std::vector<std::string>& /*command*/) {
    return Diagnose(settings);
  };
}

}  // namespace regatta
