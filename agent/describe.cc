#include "agent/describe.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <google/protobuf/util/json_util.h>
#include <sys/utsname.h>

#include "agent/child.h"
#include "agent/probes/cgroup.h"
#include "agent/probes/host.h"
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

v1::Runtime DescribeRuntime(const AgentSettings& settings) {
  boost::asio::io_context io;
  std::string output;
  std::string json;
  int status = 0;
  const Child child(io, {settings.runner, "describe"}, settings.state / "scratch", {},
                    {.on_output = [&](std::string_view bytes) { output += bytes; },
                     .on_events = [&](std::string_view bytes) { json += bytes; },
                     .on_exit = [&](int wait_status) { status = wait_status; }});
  io.run_for(std::chrono::minutes(2));
  v1::Runtime runtime;
  if (!io.stopped() || status != 0 ||
      !google::protobuf::util::JsonStringToMessage(json, &runtime, {.ignore_unknown_fields = true}).ok()) {
    throw Failed("`{} describe` gave no description; it {}\n{}", settings.runner.string(),
                 io.stopped() ? DescribeExit(status) : "hung", output);
  }
  runtime.set_name("default");
  return runtime;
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
  *agent.add_runtimes() = DescribeRuntime(settings);
  return agent;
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
