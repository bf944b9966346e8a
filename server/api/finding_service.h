#pragma once

#include "regatta/v1/finding_service.grpc.pb.h"
#include "server/backend/backend.h"

namespace regatta {

// finding_service.proto says what each call does.
class FindingService final : public v1::FindingService::CallbackService {
 public:
  explicit FindingService(const Backend& backend) : backend_(backend) {}

 private:
  using Context = grpc::CallbackServerContext;
  using Reactor = grpc::ServerUnaryReactor;

  Reactor* ListFindings(Context* context, const v1::ListFindingsRequest* request,
                        v1::ListFindingsResponse* response) override;
  Reactor* ExplainFinding(Context* context, const v1::ExplainFindingRequest* request,
                          v1::ExplainFindingResponse* response) override;
  Reactor* AcceptFinding(Context* context, const v1::AcceptFindingRequest* request,
                         v1::AcceptFindingResponse* response) override;

  const Backend& backend_;
};

}  // namespace regatta
