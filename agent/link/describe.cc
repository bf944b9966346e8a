#include "agent/link/describe.h"

#include <boost/asio/ip/host_name.hpp>

#include <algorithm>

#include "agent/link/enrolment.h"
#include "agent/runtimes/runtimes.h"
#include "core/access/access.h"
#include "core/plan/command.h"
#include "core/plan/devices.h"
#include "core/plan/features.h"
#include "core/plan/runtimes.h"
#include "core/plan/serving.h"
#include "core/types/labels.h"

namespace regatta {
namespace {

v1::Runtime WithoutForbiddenWorkloads(const AgentSettings& settings, v1::Runtime runtime) {
  if (std::ranges::count(settings.allowed, "models") == 0)
    google::protobuf::erase_if(*runtime.mutable_workloads(),
                               [](const v1::Workload& each) { return each.name() == kModel; });
  return runtime;
}

// A command, or a server that a command starts, brings its own framework. It can use what the runner cannot.
v1::Runtime RuntimeWithoutPyTorch(const v1::Agent& agent, const v1::Workload& workload) {
  v1::Runtime runtime;
  runtime.set_name(AllowedAs(workload.name()));
  const auto offer = [&](const std::string& kind) {
    if (std::ranges::count(runtime.devices(), kind) == 0) runtime.add_devices(kind);
  };
  for (const v1::Device& device : agent.devices()) offer(KindOf(device.name()));
  for (const std::string& kind : KindsOf(agent)) {
    if (kind == "cuda" || kind == "mps") offer(kind);
  }
  offer("cpu");
  *runtime.add_workloads() = workload;
  return runtime;
}

}  // namespace

v1::Agent DescribeAgent(const AgentSettings& settings, const Inventory& inventory) {
  v1::Agent agent;
  agent.set_name(NameOf(settings));
  agent.set_ephemeral(settings.ephemeral);
  agent.set_version(REGATTA_VERSION);
  for (const std::string& feature : AgentFeatures()) agent.add_features(feature);

  for (const auto& secret : settings.secrets) agent.add_secrets(secret.first);
  agent.mutable_devices()->Assign(inventory.devices.begin(), inventory.devices.end());
  Labels& labels = *agent.mutable_labels() = inventory.labels;
  for (const auto& [key, value] : ParseLabels(settings.labels)) labels[key] = value;
  labels["name"] = agent.name();
  CheckLabels(labels);

  agent.set_id(AgentIdOf(IdentityOf(settings)).value);
  agent.set_peer_address(settings.peer_address.empty() ? boost::asio::ip::host_name()
                                                       : settings.peer_address);
  if (const auto runtime = DescribeDefaultRuntime(settings))
    *agent.add_runtimes() = WithoutForbiddenWorkloads(settings, *runtime);
  for (const v1::Workload& workload : {CommandWorkload(), ServingWorkload()}) {
    if (std::ranges::count(settings.allowed, AllowedAs(workload.name())) > 0)
      agent.mutable_runtimes()->Add(RuntimeWithoutPyTorch(agent, workload));
  }
  RefreshRuntimes(settings, agent);
  return agent;
}

bool RefreshRuntimes(const AgentSettings& settings, v1::Agent& agent) {
  auto& runtimes = *agent.mutable_runtimes();
  const auto first_added = std::ranges::find_if(runtimes, [](const v1::Runtime& each) {
    return each.name() != "default" && each.name() != "commands" && each.name() != "endpoints";
  });
  std::vector<v1::Runtime> added = AddedRuntimes(settings);
  for (v1::Runtime& runtime : added) runtime = WithoutForbiddenWorkloads(settings, runtime);
  const auto bytes = [](const v1::Runtime& runtime) { return runtime.SerializeAsString(); };
  if (std::ranges::equal(std::ranges::subrange(first_added, runtimes.end()), added, {}, bytes, bytes))
    return false;
  runtimes.erase(first_added, runtimes.end());
  runtimes.Add(added.begin(), added.end());
  return true;
}

}  // namespace regatta
