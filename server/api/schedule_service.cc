#include "server/api/schedule_service.h"

#include <set>

#include "base/error.h"
#include "base/origin.h"
#include "core/schedule/schedule.h"
#include "server/api/job_service.h"
#include "server/api/rental_service.h"
#include "server/store/fleet/agent_lists.h"
#include "server/store/watch/schedules.h"
#include "server/store/watch/ticks.h"

namespace regatta {
namespace {

constexpr int kMostSchedules = 1'000;

void RequireOwner(const Backend& backend, const Caller& caller, const std::string& name) {
  if (name.empty()) throw Invalid("name a schedule");
  if (store::ListSchedules(backend.database, name)[0].owner() != caller.credential().name())
    caller.Require(Permission::kAdminister);
}

// Returns the names of the schedules that were pruned.
std::vector<std::string> Set(const Backend& backend, const Caller& caller,
                             const v1::SetSchedulesRequest& request) {
  std::set<std::string> names;
  for (const v1::Schedule& schedule : request.schedules()) {
    if (!names.insert(schedule.name()).second)
      throw Invalid("the schedule '{}' is given twice", schedule.name());
    CheckSubmission(backend, caller, schedule.spec());
    if (schedule.spec().has_rent()) At(schedule.name(), [&] { CheckRentals(backend, schedule.spec()); });
  }
  std::vector<std::string> pruned;
  std::size_t total = names.size();
  for (const v1::ScheduleState& earlier : store::ListSchedules(backend.database, "")) {
    const std::string& name = earlier.schedule().name();
    if (!names.contains(name) && !request.prune()) {
      ++total;
      continue;
    }
    if (earlier.owner() != caller.credential().name()) caller.Require(Permission::kAdminister);
    if (!names.contains(name)) pruned.push_back(name);
  }
  if (total > kMostSchedules) throw Invalid("there may be {} schedules", kMostSchedules);
  v1::JobSpec all;
  for (const v1::Schedule& schedule : request.schedules())
    all.mutable_benchmarks()->MergeFrom(schedule.spec().benchmarks());
  const std::vector<v1::Agent> fleet = store::FleetFor(backend.database, all);
  const std::vector<v1::Schedule> schedules(request.schedules().begin(), request.schedules().end());
  for (const v1::Schedule& schedule : schedules) CheckSchedule(schedule, fleet);
  store::SetSchedules(backend.database, schedules, caller.credential(), request.replace(), pruned);
  for (const std::string& name : names) caller.Record("set-schedule", name);
  for (const std::string& name : pruned) caller.Record("remove-schedule", name);
  return pruned;
}

}  // namespace

std::unique_ptr<UnaryService> MakeScheduleService(const Backend& backend) {
  auto service = std::make_unique<UnaryService>(backend);

  service->Add<v1::SetSchedulesRequest, v1::SetSchedulesResponse>(
      Permission::kSubmit, [&backend](const Caller& caller, const v1::SetSchedulesRequest& request,
                                      v1::SetSchedulesResponse& response) {
        for (const std::string& name : Set(backend, caller, request)) response.add_removed(name);
      });

  service->Add<v1::ListSchedulesRequest, v1::ListSchedulesResponse>(
      Permission::kView, [&backend](const Caller&, const v1::ListSchedulesRequest& request,
                                    v1::ListSchedulesResponse& response) {
        const auto schedules = store::ListSchedules(backend.database, request.name());
        response.mutable_schedules()->Assign(schedules.begin(), schedules.end());
      });

  service->Add<v1::PauseScheduleRequest, v1::PauseScheduleResponse>(
      Permission::kSubmit,
      [&backend](const Caller& caller, const v1::PauseScheduleRequest& request, v1::PauseScheduleResponse&) {
        RequireOwner(backend, caller, request.name());
        store::PauseSchedule(backend.database, request.name(), request.paused());
        caller.Record(request.paused() ? "pause-schedule" : "resume-schedule", request.name());
      });

  service->Add<v1::TriggerScheduleRequest, v1::TriggerScheduleResponse>(
      Permission::kSubmit, [&backend](const Caller& caller, const v1::TriggerScheduleRequest& request,
                                      v1::TriggerScheduleResponse& response) {
        RequireOwner(backend, caller, request.name());
        CheckSubmission(backend, caller,
                        store::ListSchedules(backend.database, request.name())[0].schedule().spec());
        *response.mutable_tick() = store::TriggerSchedule(backend.database, request.name());
        caller.Record("trigger-schedule", request.name());
      });

  service->Add<v1::RemoveScheduleRequest, v1::RemoveScheduleResponse>(
      Permission::kSubmit, [&backend](const Caller& caller, const v1::RemoveScheduleRequest& request,
                                      v1::RemoveScheduleResponse&) {
        RequireOwner(backend, caller, request.name());
        store::RemoveSchedule(backend.database, request.name());
        caller.Record("remove-schedule", request.name());
      });
  return service;
}

}  // namespace regatta
