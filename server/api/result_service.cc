#include "server/api/result_service.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <set>

#include "base/error.h"
#include "core/compare/compare.h"
#include "core/plan/selector.h"
#include "core/plan/stopping.h"
#include "core/results/archive.h"
#include "core/results/peak_shares.h"
#include "core/results/price.h"
#include "core/types/limits.h"
#include "server/store/fleet/agent_lists.h"
#include "server/store/fleet/prices.h"
#include "server/store/history/baselines.h"
#include "server/store/history/histories.h"
#include "server/store/jobs/imports.h"
#include "server/store/jobs/jobs.h"
#include "server/store/results/runs.h"

namespace regatta {
namespace {

std::vector<v1::Run> ReadRuns(store::Database& database, const v1::CompareRequest& request) {
  if (request.job_ids().empty() == request.workload().empty())
    throw Invalid("name either jobs or a workload");
  constexpr int kOneTooMany = limits::kRunsPerJob + 1;
  std::vector<v1::Run> runs;
  if (request.job_ids().empty()) {
    const std::string workload = absl::AsciiStrToLower(request.workload());
    runs = store::ListLatestRuns(database, workload, request.params(), kOneTooMany);
    // Any other result lets Narrow say which parameter is at fault.
    if (runs.empty()) runs = store::ListLatestRuns(database, workload, {}, limits::kRunsPerJob);
    if (runs.empty()) throw NotFound("no agent has a result for the workload '{}'", request.workload());
  }
  for (const std::int64_t job : std::set(request.job_ids().begin(), request.job_ids().end())) {
    store::GetJob(database, {job});  // Throws if there is none.
    if (runs.size() < kOneTooMany)
      std::ranges::move(store::ListRuns(database, {job}, {}, kOneTooMany), std::back_inserter(runs));
  }
  if (runs.size() >= kOneTooMany) throw Invalid("a comparison may have {} runs", limits::kRunsPerJob);
  return runs;
}

void Narrow(std::vector<v1::Run>& runs, store::Database& database, const v1::CompareRequest& request) {
  if (!request.selector().empty()) {
    const std::vector<v1::Agent> fleet = store::ListAgents(database);
    std::set<std::string> agents;
    for (const v1::Agent* agent : SelectAgents(request.selector(), fleet)) agents.insert(agent->id());
    std::erase_if(runs, [&](const v1::Run& run) { return !agents.contains(run.agent_id()); });
    if (runs.empty())
      throw NotFound("none of these results is from an agent that matches '{}'", request.selector());
  }
  for (const auto& param : request.params()) {
    const std::string& name = param.first;
    const std::string& value = param.second;
    std::erase_if(runs, [&](const v1::Run& run) {
      return !absl::EqualsIgnoreCase(
          name == "device" ? run.task().device() : Lookup(run.task().params(), name), value);
    });
    if (runs.empty()) throw NotFound("none of these results has {}={}", name, value);
  }
}

v1::GetHistoryResponse ReadHistory(store::Database& database, v1::GetHistoryRequest request) {
  constexpr int kMost = 1'000;
  constexpr int kMostEntries = 50'000;
  if (request.limit() == 0) request.set_limit(50);
  if (request.max_series() == 0) request.set_max_series(10);
  if (std::min(request.limit(), request.max_series()) < 0 ||
      std::max(request.limit(), request.max_series()) > kMost ||
      request.limit() * request.max_series() > kMostEntries)
    throw Invalid("a history may have 1 to {0} series of 1 to {0} jobs, and {1} values in all", kMost,
                  kMostEntries);
  request.set_metric(absl::AsciiStrToLower(request.metric()));
  std::optional<std::vector<AgentId>> agents;
  if (!request.selector().empty()) {
    const std::vector<v1::Agent> fleet = store::ListAgents(database);
    agents.emplace();
    for (const v1::Agent* agent : SelectAgents(request.selector(), fleet)) agents->push_back({agent->id()});
  }
  return store::GetHistory(database, request, agents);
}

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
        std::vector<v1::Run> runs = ReadRuns(backend.database, request);
        Narrow(runs, backend.database, request);
        AddPeakShares(runs, store::ListPeaksBeside(backend.database, runs));
        const std::vector<v1::Price> prices = store::ListPrices(backend.database);
        *response.mutable_comparison() = regatta::Compare(
            std::move(runs), request.options(), {.prices = prices, .today = store::Today(backend.database)});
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
