#include "server/api/schedule_service.h"

#include <set>

#include "base/error.h"
#include "core/schedule/schedule.h"
#include "server/api/job_service.h"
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

void Set(const Backend& backend, const Caller& caller, const v1::SetSchedulesRequest& request) {
  std::set<std::string> names;
  for (const v1::Schedule& schedule : request.schedules()) {
    if (!names.insert(schedule.name()).second)
      throw Invalid("the schedule '{}' is given twice", schedule.name());
    CheckSubmission(backend, caller, schedule.spec());
  }
  std::size_t total = names.size();
  for (const v1::ScheduleState& earlier : store::ListSchedules(backend.database, "")) {
    if (!names.contains(earlier.schedule().name())) {
      ++total;
    } else if (earlier.owner() != caller.credential().name()) {
      caller.Require(Permission::kAdminister);
    }
  }
  if (total > kMostSchedules) throw Invalid("there may be {} schedules", kMostSchedules);
  v1::JobSpec all;
  for (const v1::Schedule& schedule : request.schedules())
    all.mutable_benchmarks()->MergeFrom(schedule.spec().benchmarks());
  const std::vector<v1::Agent> fleet = store::FleetFor(backend.database, all);
  const std::vector<v1::Schedule> schedules(request.schedules().begin(), request.schedules().end());
  for (const v1::Schedule& schedule : schedules) CheckSchedule(schedule, fleet);
  store::SetSchedules(backend.database, schedules, caller.credential().name(), request.replace());
  for (const std::string& name : names) caller.Record("set-schedule", name);
}

}  // namespace

grpc::ServerUnaryReactor* ScheduleService::SetSchedules(Context* context,
                                                        const v1::SetSchedulesRequest* request,
                                                        v1::SetSchedulesResponse* /*response*/) {
  return backend_.Answer(context, __func__, Permission::kSubmit,
                         [=, this](const Caller& caller) { Set(backend_, caller, *request); });
}

grpc::ServerUnaryReactor* ScheduleService::ListSchedules(Context* context,
                                                         const v1::ListSchedulesRequest* request,
                                                         v1::ListSchedulesResponse* response) {
  return backend_.Answer(context, __func__, Permission::kView, [=, this](const Caller&) {
    const auto schedules = store::ListSchedules(backend_.database, request->name());
    response->mutable_schedules()->Assign(schedules.begin(), schedules.end());
  });
}

grpc::ServerUnaryReactor* ScheduleService::PauseSchedule(Context* context,
                                                         const v1::PauseScheduleRequest* request,
                                                         v1::PauseScheduleResponse* /*response*/) {
  return backend_.Answer(context, __func__, Permission::kSubmit, [=, this](const Caller& caller) {
    RequireOwner(backend_, caller, request->name());
    store::PauseSchedule(backend_.database, request->name(), request->paused());
    caller.Record(request->paused() ? "pause-schedule" : "resume-schedule", request->name());
  });
}

grpc::ServerUnaryReactor* ScheduleService::TriggerSchedule(Context* context,
                                                           const v1::TriggerScheduleRequest* request,
                                                           v1::TriggerScheduleResponse* response) {
  return backend_.Answer(context, __func__, Permission::kSubmit, [=, this](const Caller& caller) {
    RequireOwner(backend_, caller, request->name());
    CheckSubmission(backend_, caller,
                    store::ListSchedules(backend_.database, request->name())[0].schedule().spec());
    *response->mutable_tick() = store::TriggerSchedule(backend_.database, request->name());
    caller.Record("trigger-schedule", request->name());
  });
}

grpc::ServerUnaryReactor* ScheduleService::RemoveSchedule(Context* context,
                                                          const v1::RemoveScheduleRequest* request,
                                                          v1::RemoveScheduleResponse* /*response*/) {
  return backend_.Answer(context, __func__, Permission::kSubmit, [=, this](const Caller& caller) {
    RequireOwner(backend_, caller, request->name());
    store::RemoveSchedule(backend_.database, request->name());
    caller.Record("remove-schedule", request->name());
  });
}

}  // namespace regatta
