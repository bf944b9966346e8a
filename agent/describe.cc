#include "agent/describe.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <sys/utsname.h>

#include <algorithm>
#include "agent/probes/cgroup.h"
#include "agent/probes/host.h"
#include "agent/runtimes.h"
#include "core/command.h"
#include "core/labels.h"
#include "system/files.h"
#include "system/uuid.h"

namespace regatta {
namespace {

utsname SystemName() {
  utsname name{};
  uname(&name);
  return name;
}

std::string LoadOrMakeId(const std::filesystem::path& file) {
  if (!std::filesystem::exists(file)) ReplaceFile(file, RandomUuid() + "\n");
  const std::optional<std::string> id = ReadFile(file);
  if (!id) throw SystemError("read " + file.string());
  return std::string(absl::StripAsciiWhitespace(*id));
}

}  // namespace

v1::Agent DescribeAgent(const AgentSettings& settings) {
  const std::string host = SystemName().nodename;
  v1::Agent agent;
  agent.set_name(settings.name.empty() ? ToLabelWord(host.substr(0, host.find('.'))) : settings.name);
  agent.set_version(REGATTA_VERSION);

  Labels& labels = *agent.mutable_labels();
  const std::map<std::string, std::string> machine = DescribeMachine();
  for (const char* key : {"os", "arch", "cpu", "cpus"}) {
    if (machine.contains(key)) labels[key] = ToLabelWord(machine.at(key));
  }
  for (const auto& [key, value] : ParseLabels(settings.labels)) labels[key] = value;
  labels["name"] = agent.name();
  CheckLabels(labels);

  agent.set_id(LoadOrMakeId(settings.state / "id"));
  *agent.add_runtimes() = DescribeDefaultRuntime(settings);
  if (std::ranges::count(settings.allowed, "commands") > 0) {
    v1::Runtime& commands = *agent.add_runtimes();
    commands.set_name("commands");
    *commands.mutable_devices() = agent.runtimes(0).devices();
    *commands.add_workloads() = CommandWorkload();
  }
  RefreshRuntimes(settings, agent);
  return agent;
}

bool RefreshRuntimes(const AgentSettings& settings, v1::Agent& agent) {
  auto& runtimes = *agent.mutable_runtimes();
  const auto first_added = std::ranges::find_if(runtimes, [](const v1::Runtime& each) {
    return each.name() != "default" && each.name() != "commands";
  });
  const std::vector<v1::Runtime> added = AddedRuntimes(settings);
  const auto bytes = [](const v1::Runtime& runtime) { return runtime.SerializeAsString(); };
  if (std::ranges::equal(std::ranges::subrange(first_added, runtimes.end()), added, {}, bytes, bytes))
    return false;
  runtimes.erase(first_added, runtimes.end());
  runtimes.Add(added.begin(), added.end());
  return true;
}

std::map<std::string, std::string> DescribeMachine() {
  const Host host = ProbeHost();
  const utsname system = SystemName();
  std::map<std::string, std::string> machine = {
      {"os", host.os},
      {"kernel", system.release},
      {"arch",
       absl::StrReplaceAll(system.machine, {{"aarch64", "arm64"}})},  // Linux and macOS name it apart.
      {"cpus", std::to_string(UsableCpus())},
      {"regatta", REGATTA_VERSION}};
  if (!host.cpu_model.empty())
    machine["cpu"] = absl::StrReplaceAll(host.cpu_model, {{"(R)", ""}, {"(TM)", ""}});
  return machine;
}

int UsableCpus() { return Cgroup().UsableCpus(ProbeHost().schedulable_cpus); }

}  // namespace regatta
