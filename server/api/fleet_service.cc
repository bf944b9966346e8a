#include "server/api/fleet_service.h"

#include <absl/strings/ascii.h>

#include <map>

#include "base/error.h"
#include "base/suggest.h"
#include "core/plan/selector.h"
#include "core/types/limits.h"
#include "core/types/workload_names.h"
#include "server/store/fleet/agent_lists.h"
#include "server/store/fleet/agents.h"
#include "server/store/fleet/departures.h"
#include "server/store/fleet/fleet_counts.h"
#include "server/store/housekeeping/storage.h"

namespace regatta {
namespace {

std::string WhyUnknown(const std::string& workload, const std::vector<std::string>& known) {
  if (AllowedAs(workload).empty()) return Suggest(workload, known);
  return fmt::format("it is listed once an agent is started with --allow {}", AllowedAs(workload));
}

// Where agents describe a workload differently, the description of one that is online is used.
v1::ListWorkloadsResponse MergeWorkloads(const std::vector<v1::Runtime>& runtimes,
                                         const std::string& asked_for) {
  v1::ListWorkloadsResponse response;
  std::map<std::string, const v1::Workload*> workloads;
  for (const v1::Runtime& runtime : runtimes) {
    for (const v1::Workload& workload : runtime.workloads()) workloads.emplace(workload.name(), &workload);
  }
  const std::string wanted = absl::AsciiStrToLower(asked_for);
  std::vector<std::string> names;
  for (const auto& [name, workload] : workloads) {
    names.push_back(name);
    if (wanted.empty() || wanted == name) *response.add_workloads() = *workload;
  }
  if (!wanted.empty() && response.workloads().empty()) {
    throw NotFound("unknown workload '{}'; {}", asked_for, WhyUnknown(wanted, names));
  }
  return response;
}

}  // namespace

std::unique_ptr<UnaryService> MakeFleetService(const Backend& backend) {
  auto service = std::make_unique<UnaryService>(backend);

  service->Add<v1::GetStatusRequest, v1::GetStatusResponse>(
      Permission::kView,
      [&backend](const Caller&, const v1::GetStatusRequest& request, v1::GetStatusResponse& response) {
        const store::FleetCounts counts = store::CountFleet(backend.database);
        response.set_version(REGATTA_VERSION);
        response.set_web_url(backend.web.url);
        response.set_web_is_shared(backend.web.is_shared);
        response.set_agents_online(counts.agents_online);
        response.set_agents_offline(counts.agents_offline);
        response.set_runs_queued(counts.runs_queued);
        response.set_runs_running(counts.runs_running);
        if (!request.with_storage()) return;
        for (const auto& [kind, bytes] : store::MeasureStorage(backend.database))
          (*response.mutable_storage())[kind] = bytes;
      });

  service->Add<v1::ListAgentsRequest, v1::ListAgentsResponse>(
      Permission::kView,
      [&backend](const Caller&, const v1::ListAgentsRequest& request, v1::ListAgentsResponse& response) {
        const std::vector<v1::Agent> fleet = store::ListAgents(backend.database);
        if (fleet.empty() && request.selector().empty()) return;
        for (const v1::Agent* agent : SelectAgents(request.selector(), fleet))
          *response.add_agents() = *agent;
      });

  service->Add<v1::ListWorkloadsRequest, v1::ListWorkloadsResponse>(
      Permission::kView, [&backend](const Caller&, const v1::ListWorkloadsRequest& request,
                                    v1::ListWorkloadsResponse& response) {
        response = MergeWorkloads(store::ListRuntimes(backend.database), request.name());
      });

  service->Add<v1::RemoveAgentRequest, v1::RemoveAgentResponse>(
      Permission::kAdminister,
      [&backend](const Caller& caller, const v1::RemoveAgentRequest& request, v1::RemoveAgentResponse&) {
        store::RemoveAgent(backend.database, request.name());
        caller.Record("remove-agent", request.name());
      });

  service->Add<v1::SetDrainedRequest, v1::SetDrainedResponse>(
      Permission::kAdminister,
      [&backend](const Caller& caller, const v1::SetDrainedRequest& request, v1::SetDrainedResponse&) {
        if (request.reason().size() > limits::kValueBytes)
          throw Invalid("a reason may have {} bytes", limits::kValueBytes);
        store::SetDrained(backend.database, request.name(), request.device(),
                          request.has_reason() ? std::optional(request.reason()) : std::nullopt);
        caller.Record(request.has_reason() ? "drain" : "undrain",
                      fmt::format("{} {}", request.name(), request.device()));
      });
  return service;
}

}  // namespace regatta
