#pragma once

#include "regatta/v1/fleet_service.grpc.pb.h"
#include "server/backend/backend.h"

namespace regatta {

// fleet_service.proto says what each call does.
class FleetService final : public v1::FleetService::CallbackService {
 public:
  explicit FleetService(const Backend& backend) : backend_(backend) {}

 private:
  using Context = grpc::CallbackServerContext;
  using Reactor = grpc::ServerUnaryReactor;

  Reactor* GetStatus(Context* context, const v1::GetStatusRequest* request,
                     v1::GetStatusResponse* response) override;
  Reactor* ListAgents(Context* context, const v1::ListAgentsRequest* request,
                      v1::ListAgentsResponse* response) override;
  Reactor* ListWorkloads(Context* context, const v1::ListWorkloadsRequest* request,
                         v1::ListWorkloadsResponse* response) override;
  Reactor* RemoveAgent(Context* context, const v1::RemoveAgentRequest* request,
                       v1::RemoveAgentResponse* response) override;
  Reactor* SetDrained(Context* context, const v1::SetDrainedRequest* request,
                      v1::SetDrainedResponse* response) override;

  const Backend& backend_;
};

}  // namespace regatta
