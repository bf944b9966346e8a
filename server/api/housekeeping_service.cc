#include "server/api/housekeeping_service.h"

#include <chrono>

#include "base/error.h"
#include "core/metrics/quantity.h"
#include "server/api/job_service.h"
#include "server/store/housekeeping/deletion.h"
#include "server/store/housekeeping/unused_uploads.h"

namespace regatta {
namespace {

void CheckPruneAge(const google::protobuf::Duration& age) {
  constexpr std::int64_t kCentury = 100LL * 365 * 24 * 3600;
  if (age.seconds() < 0 || age.nanos() < 0 || age.seconds() > kCentury)
    throw Invalid("an age must lie between zero and 100 years");
}

}  // namespace

std::unique_ptr<UnaryService> MakeHousekeepingService(const Backend& backend) {
  auto service = std::make_unique<UnaryService>(backend);

  service->Add<v1::DeleteJobRequest, v1::DeleteJobResponse>(
      Permission::kSubmit,
      [&backend](const Caller& caller, const v1::DeleteJobRequest& request, v1::DeleteJobResponse&) {
        RequireOwnerOfJob(backend, caller, {request.job_id()});
        store::DeleteJob(backend.database, {request.job_id()});
        caller.Record("delete", fmt::format("job {}", request.job_id()));
      },
      CallLength::kLong);

  service->Add<v1::PlanPruneRequest, v1::PlanPruneResponse>(
      Permission::kAdminister,
      [&backend](const Caller&, const v1::PlanPruneRequest& request, v1::PlanPruneResponse& response) {
        CheckPruneAge(request.older_than());
        CheckPruneAge(request.raw_older_than());
        response = store::PlanPrune(backend.database, request);
      },
      CallLength::kLong);

  service->Add<v1::PruneJobsRequest, v1::PruneJobsResponse>(
      Permission::kAdminister,
      [&backend](const Caller& caller, const v1::PruneJobsRequest& request, v1::PruneJobsResponse& response) {
        const std::span<const std::int64_t> jobs(request.job_ids());
        const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(5);
        while (response.done() < std::ssize(jobs) && std::chrono::steady_clock::now() < deadline)
          store::PruneSomeJobs(backend.database, jobs.subspan(response.done()), request.raw_only(), response);
        if (response.jobs() == 0) return;
        caller.Record(request.raw_only() ? "prune-raw-data" : "prune",
                      fmt::format("{} from {} to {}", Count(response.jobs(), "job"), jobs[0],
                                  jobs[response.done() - 1]));
      },
      CallLength::kLong);

  service->Add<v1::PruneUploadsRequest, v1::PruneUploadsResponse>(
      Permission::kAdminister,
      [&backend](const Caller& caller, const v1::PruneUploadsRequest&, v1::PruneUploadsResponse& response) {
        response.set_bytes(store::DeleteUnusedUploads(backend.database));
        if (response.bytes() > 0) caller.Record("prune-uploads", fmt::format("{} bytes", response.bytes()));
      },
      CallLength::kLong);
  return service;
}

}  // namespace regatta
