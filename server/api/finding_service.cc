#include "server/api/finding_service.h"

#include "server/store/watch/findings.h"

namespace regatta {

grpc::ServerUnaryReactor* FindingService::ListFindings(Context* context,
                                                       const v1::ListFindingsRequest* request,
                                                       v1::ListFindingsResponse* response) {
  return backend_.Answer(context, __func__, Permission::kView, [=, this](const Caller&) {
    const auto findings = store::ListFindings(backend_.database, /*only_open=*/!request->all());
    response->mutable_findings()->Assign(findings.begin(), findings.end());
  });
}

grpc::ServerUnaryReactor* FindingService::ExplainFinding(Context* context,
                                                         const v1::ExplainFindingRequest* request,
                                                         v1::ExplainFindingResponse* response) {
  return backend_.Answer(context, __func__, Permission::kView, [=, this](const Caller&) {
    *response->mutable_finding() = store::ExplainFinding(backend_.database, request->id());
  });
}

grpc::ServerUnaryReactor* FindingService::AcceptFinding(Context* context,
                                                        const v1::AcceptFindingRequest* request,
                                                        v1::AcceptFindingResponse* response) {
  return backend_.Answer(context, __func__, Permission::kSubmit, [=, this](const Caller& caller) {
    *response->mutable_finding() = store::AcceptFinding(backend_.database, request->id());
    caller.Record("accept", "finding " + std::to_string(request->id()));
  });
}

}  // namespace regatta
