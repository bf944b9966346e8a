#include "server/api/fleet_service.h"

#include <absl/strings/ascii.h>

#include <map>

#include "base/error.h"
#include "base/suggest.h"
#include "core/plan/selector.h"
#include "core/types/limits.h"
#include "server/store/fleet/agent_lists.h"
#include "server/store/fleet/agents.h"
#include "server/store/fleet/departures.h"
#include "server/store/fleet/fleet_counts.h"

namespace regatta {

grpc::ServerUnaryReactor* FleetService::GetStatus(Context* context, const v1::GetStatusRequest* /*request*/,
                                                  v1::GetStatusResponse* response) {
  return backend_.Answer(context, __func__, Permission::kView, [=, this](const Caller&) {
    const store::FleetCounts counts = store::CountFleet(backend_.database);
    response->set_version(REGATTA_VERSION);
    response->set_agents_online(counts.agents_online);
    response->set_agents_offline(counts.agents_offline);
    response->set_runs_queued(counts.runs_queued);
    response->set_runs_running(counts.runs_running);
  });
}

grpc::ServerUnaryReactor* FleetService::ListAgents(Context* context, const v1::ListAgentsRequest* request,
                                                   v1::ListAgentsResponse* response) {
  return backend_.Answer(context, __func__, Permission::kView, [=, this](const Caller&) {
    const std::vector<v1::Agent> fleet = store::ListAgents(backend_.database);
    if (fleet.empty() && request->selector().empty()) return;
    for (const v1::Agent* agent : SelectAgents(request->selector(), fleet)) *response->add_agents() = *agent;
  });
}

grpc::ServerUnaryReactor* FleetService::ListWorkloads(Context* context,
                                                      const v1::ListWorkloadsRequest* request,
                                                      v1::ListWorkloadsResponse* response) {
  return backend_.Answer(context, __func__, Permission::kView, [=, this](const Caller&) {
    // Where agents describe a workload differently, the description of one that is online is used.
    const std::vector<v1::Runtime> runtimes = store::ListRuntimes(backend_.database);
    std::map<std::string, const v1::Workload*> workloads;
    for (const v1::Runtime& runtime : runtimes) {
      for (const v1::Workload& workload : runtime.workloads()) workloads.emplace(workload.name(), &workload);
    }
    const std::string wanted = absl::AsciiStrToLower(request->name());
    std::vector<std::string> names;
    for (const auto& [name, workload] : workloads) {
      names.push_back(name);
      if (wanted.empty() || wanted == name) *response->add_workloads() = *workload;
    }
    if (!wanted.empty() && response->workloads().empty()) {
      throw NotFound("unknown workload '{}'; {}", request->name(), Suggest(wanted, names));
    }
  });
}

grpc::ServerUnaryReactor* FleetService::RemoveAgent(Context* context, const v1::RemoveAgentRequest* request,
                                                    v1::RemoveAgentResponse* /*response*/) {
  return backend_.Answer(context, __func__, Permission::kAdminister, [=, this](const Caller& caller) {
    store::RemoveAgent(backend_.database, request->name());
    caller.Record("remove-agent", request->name());
  });
}

grpc::ServerUnaryReactor* FleetService::SetDrained(Context* context, const v1::SetDrainedRequest* request,
                                                   v1::SetDrainedResponse* /*response*/) {
  return backend_.Answer(context, __func__, Permission::kAdminister, [=, this](const Caller& caller) {
    if (request->reason().size() > limits::kValueBytes)
      throw Invalid("a reason may have {} bytes", limits::kValueBytes);
    store::SetDrained(backend_.database, request->name(), request->device(),
                      request->has_reason() ? std::optional(request->reason()) : std::nullopt);
    caller.Record(request->has_reason() ? "drain" : "undrain",
                  fmt::format("{} {}", request->name(), request->device()));
  });
}

}  // namespace regatta
