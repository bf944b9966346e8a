#include "server/api/result_service.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include "base/error.h"
#include "core/plan/stopping.h"
#include "core/prices/price.h"
#include "core/results/archive.h"
#include "core/types/limits.h"
#include "server/api/result_queries.h"
#include "server/store/fleet/prices.h"
#include "server/store/history/baselines.h"
#include "server/store/jobs/imports.h"
#include "server/store/jobs/jobs.h"

namespace regatta {
namespace {

std::vector<v1::PointCheck> CheckAgainstBaseline(store::Database& database, v1::CheckJobRequest request) {
  if (request.against().empty()) throw Invalid("name the baseline by its tags, as in --against branch=main");
  if (!IsShare(request.allowed_loss())) throw Invalid("the allowed loss must lie between 0 and 1");
  request.set_metric(absl::AsciiStrToLower(request.metric()));
  const v1::Job job = store::GetJob(database, {request.job_id()});
  if (job.counts().queued() + job.counts().running() > 0)
    throw Invalid("job {0} is not over; first use `regatta wait {0}`", job.id());
  return CheckPoints(store::ReadPointsToCheck(database, job, request), request.allowed_loss());
}

}  // namespace

std::unique_ptr<UnaryService> MakeResultService(const Backend& backend) {
  auto service = std::make_unique<UnaryService>(backend);

  service->Add<v1::CompareRequest, v1::CompareResponse>(
      Permission::kView,
      [&backend](const Caller&, const v1::CompareRequest& request, v1::CompareResponse& response) {
        *response.mutable_comparison() =
            CompareRuns(backend.database, ReadRunsToCompare(backend.database, request), request.options());
      },
      CallLength::kLong);

  service->Add<v1::AdviseRequest, v1::AdviseResponse>(
      Permission::kView,
      [&backend](const Caller&, const v1::AdviseRequest& request, v1::AdviseResponse& response) {
        *response.mutable_advice() = ReadAdvice(backend.database, request);
      },
      CallLength::kLong);

  service->Add<v1::GetHistoryRequest, v1::GetHistoryResponse>(
      Permission::kView,
      [&backend](const Caller&, const v1::GetHistoryRequest& request, v1::GetHistoryResponse& response) {
        response = ReadHistory(backend.database, request);
      },
      CallLength::kLong);

  service->Add<v1::CheckJobRequest, v1::CheckJobResponse>(
      Permission::kView,
      [&backend](const Caller&, const v1::CheckJobRequest& request, v1::CheckJobResponse& response) {
        const std::vector<v1::PointCheck> points = CheckAgainstBaseline(backend.database, request);
        response.mutable_points()->Assign(points.begin(), points.end());
      },
      CallLength::kLong);

  service->Add<v1::ImportRequest, v1::ImportResponse>(
      Permission::kSubmit,
      [&backend](const Caller& caller, const v1::ImportRequest& request, v1::ImportResponse& response) {
        if (request.files().empty()) throw Invalid("an import names its files");
        CheckArchive(request.archive());
        const store::Imported imported =
            store::ImportJob(backend.database, request, caller.credential().name());
        if (!imported.known) caller.Record("import", fmt::format("job {}", imported.job.value));
        response.set_job_id(imported.job.value);
        response.set_known(imported.known);
      },
      CallLength::kLong);

  service->Add<v1::StageImportRequest, v1::StageImportResponse>(
      Permission::kSubmit,
      [&backend](const Caller&, const v1::StageImportRequest& request, v1::StageImportResponse&) {
        CheckArchive(request.archive());
        if (request.part() < 0 || request.part() >= limits::kImportParts)
          throw Invalid("an import may have {} parts", limits::kImportParts);
        store::StageImport(backend.database, request.id(), request.part(), request.archive());
      },
      CallLength::kLong);

  service->Add<v1::SetPricesRequest, v1::SetPricesResponse>(
      Permission::kAdminister,
      [&backend](const Caller& caller, const v1::SetPricesRequest& request, v1::SetPricesResponse& response) {
        if (std::cmp_greater(request.prices_size(), limits::kPricesAtOnce)) {
          throw Invalid("{} prices may be set at once, not {}", limits::kPricesAtOnce, request.prices_size());
        }
        const absl::CivilDay today = store::Today(backend.database);
        std::vector<v1::Price> prices;
        for (const v1::Price& price : request.prices()) prices.push_back(CompletePrice(price, today));
        store::SetPrices(backend.database, prices);
        caller.Record("set-prices", prices.size() == 1 ? fmt::format("{}: {} USD/h", prices[0].subject(),
                                                                     prices[0].usd_per_hour())
                                                       : fmt::format("{} prices", prices.size()));
        response.mutable_prices()->Assign(prices.begin(), prices.end());
      });

  service->Add<v1::ListPricesRequest, v1::ListPricesResponse>(
      Permission::kView,
      [&backend](const Caller&, const v1::ListPricesRequest&, v1::ListPricesResponse& response) {
        const std::vector<v1::Price> prices = store::ListPrices(backend.database);
        response.mutable_prices()->Assign(prices.begin(), prices.end());
      });
  return service;
}

}  // namespace regatta
