#include "server/api/finding_service.h"

#include "server/store/watch/findings.h"

namespace regatta {

std::unique_ptr<UnaryService> MakeFindingService(const Backend& backend) {
  auto service = std::make_unique<UnaryService>(backend);

  service->Add<v1::ListFindingsRequest, v1::ListFindingsResponse>(
      Permission::kView,
      [&backend](const Caller&, const v1::ListFindingsRequest& request, v1::ListFindingsResponse& response) {
        const auto findings = store::ListFindings(backend.database, /*only_open=*/!request.all());
        response.mutable_findings()->Assign(findings.begin(), findings.end());
      });

  service->Add<v1::ExplainFindingRequest, v1::ExplainFindingResponse>(
      Permission::kView, [&backend](const Caller&, const v1::ExplainFindingRequest& request,
                                    v1::ExplainFindingResponse& response) {
        *response.mutable_finding() = store::ExplainFinding(backend.database, request.id());
      });

  service->Add<v1::AcceptFindingRequest, v1::AcceptFindingResponse>(
      Permission::kSubmit, [&backend](const Caller& caller, const v1::AcceptFindingRequest& request,
                                      v1::AcceptFindingResponse& response) {
        *response.mutable_finding() = store::AcceptFinding(backend.database, request.id());
        caller.Record("accept", "finding " + std::to_string(request.id()));
      });
  return service;
}

}  // namespace regatta
