#pragma once

#include "regatta/v1/schedule_service.grpc.pb.h"
#include "server/backend/backend.h"

namespace regatta {

// schedule_service.proto says what each call does.
class ScheduleService final : public v1::ScheduleService::CallbackService {
 public:
  explicit ScheduleService(const Backend& backend) : backend_(backend) {}

 private:
  using Context = grpc::CallbackServerContext;
  using Reactor = grpc::ServerUnaryReactor;

  Reactor* SetSchedules(Context* context, const v1::SetSchedulesRequest* request,
                        v1::SetSchedulesResponse* response) override;
  Reactor* ListSchedules(Context* context, const v1::ListSchedulesRequest* request,
                         v1::ListSchedulesResponse* response) override;
  Reactor* PauseSchedule(Context* context, const v1::PauseScheduleRequest* request,
                         v1::PauseScheduleResponse* response) override;
  Reactor* TriggerSchedule(Context* context, const v1::TriggerScheduleRequest* request,
                           v1::TriggerScheduleResponse* response) override;
  Reactor* RemoveSchedule(Context* context, const v1::RemoveScheduleRequest* request,
                          v1::RemoveScheduleResponse* response) override;

  const Backend& backend_;
};

}  // namespace regatta
