#include "server/api/job_service.h"

#include <absl/strings/match.h>

#include <set>

#include "base/error.h"
#include "core/health/expected_hardware.h"
#include "core/plan/health_plan.h"
#include "core/plan/own_code.h"
#include "core/plan/plan.h"
#include "core/rentals/budget.h"
#include "core/rentals/rented_job.h"
#include "core/results/peak_shares.h"
#include "core/types/annotations.h"
#include "core/types/limits.h"
#include "core/types/run_state.h"
#include "server/api/rental_service.h"
#include "server/store/fleet/agent_lists.h"
#include "server/store/jobs/annotations.h"
#include "server/store/jobs/jobs.h"
#include "server/store/jobs/logs.h"
#include "server/store/jobs/uploads.h"
#include "server/store/rentals/rentals.h"
#include "server/store/results/runs.h"
#include "server/store/results/telemetry.h"

namespace regatta {
namespace {

constexpr std::size_t kRequestIdBytes = 128;
constexpr int kRunningShown = 16;
constexpr int kRunsPerPage = 200;
constexpr int kDefaultJobsPerPage = 20;
constexpr int kMostJobsPerPage = 1000;

template <typename Message>
void MoveInto(google::protobuf::RepeatedPtrField<Message>* field, std::vector<Message> messages) {
  for (Message& message : messages) field->Add(std::move(message));
}

std::optional<JobId> Create(const Backend& backend, const Caller& caller, const v1::SubmitJobRequest& request,
                            const Plan& plan) {
  const std::string& submitter = caller.credential().name();
  if (!request.spec().has_rent())
    return store::CreateJob(backend.database, request.spec(), request.request_id(), plan, submitter);
  if (!request.accept_cost())
    throw Invalid("this job rents machines, so its request must accept the cost; upgrade `regatta`");
  CheckRentals(backend, request.spec());
  return store::CreateRentingJob(backend.database, request.spec(), request.request_id(), plan, submitter);
}

JobId Submit(const Backend& backend, const Caller& caller, const v1::SubmitJobRequest& request) {
  if (request.request_id().size() > kRequestIdBytes)
    throw Invalid("a request id may have {} bytes", kRequestIdBytes);
  CheckSubmission(backend, caller, request.spec());
  // A retried request gets its existing job, even if the fleet has since changed so that the spec would be
  // refused.
  for (;;) {
    if (const auto earlier = store::FindRequest(backend.database, request.request_id())) return *earlier;
    const Plan plan = PlanOwnAgents(request.spec(), store::FleetFor(backend.database, request.spec()));
    if (const auto job = Create(backend, caller, request, plan)) {
      caller.Record("submit", fmt::format("job {}", job->value));
      if (request.spec().has_rent())
        caller.Record("rent", fmt::format("job {} for at most {}", job->value,
                                          FormatUsd(request.spec().rent().max_cost())));
      for (const v1::Run& run : plan.runs) {
        if (IsFinal(run.state())) backend.metrics.CountFinishedRun(run.task().workload(), run.state());
      }
      return *job;
    }
  }
}

}  // namespace

void RequireOwnerOfJob(const Backend& backend, const Caller& caller, JobId job) {
  if (store::OwnerOfJob(backend.database, job) != caller.credential().name())
    caller.Require(Permission::kAdminister);
}

JobId FindJobFor(store::Database& database, const v1::Credential& caller, const std::string& name) {
  if (!absl::EqualsIgnoreCase(name, kLastJob)) return store::FindNamedJob(database, name);
  return store::FindLastJob(database,
                            caller.role() == "viewer" ? std::nullopt : std::optional(caller.name()));
}

void CheckSubmission(const Backend& backend, const Caller& caller, const v1::JobSpec& spec) {
  if (!spec.imported_files().empty()) throw Invalid("an imported job has nothing to run again");
  if (spec.has_rent()) caller.Require(Permission::kRent);
  for (const v1::Benchmark& benchmark : spec.benchmarks()) {
    if (RunsOwnCode(benchmark)) caller.Require(Permission::kRunCode);
    if (AsksToDrain(benchmark)) caller.Require(Permission::kAdminister);
    if (benchmark.has_expected()) CheckExpectedHardware(benchmark.expected());
    if (benchmark.has_upload() && !store::HasUpload(backend.database, benchmark.upload().id()))
      throw Invalid("the server does not have the upload '{}'", benchmark.upload().id());
  }
  store::CheckCommandNamesAreFree(backend.database, spec);
}

std::unique_ptr<UnaryService> MakeJobService(const Backend& backend) {
  auto service = std::make_unique<UnaryService>(backend);

  service->Add<v1::SubmitJobRequest, v1::SubmitJobResponse>(
      Permission::kSubmit,
      [&backend](const Caller& caller, const v1::SubmitJobRequest& request, v1::SubmitJobResponse& response) {
        *response.mutable_job() = store::GetJob(backend.database, Submit(backend, caller, request));
      });

  service->Add<v1::PlanJobRequest, v1::PlanJobResponse>(
      Permission::kView,
      [&backend](const Caller&, const v1::PlanJobRequest& request, v1::PlanJobResponse& response) {
        MoveInto(response.mutable_runs(),
                 PlanOwnAgents(request.spec(), store::FleetFor(backend.database, request.spec())).runs);
      },
      CallLength::kLong);

  service->Add<v1::GetJobRequest, v1::GetJobResponse>(
      Permission::kView,
      [&backend](const Caller&, const v1::GetJobRequest& request, v1::GetJobResponse& response) {
        const JobId job{request.job_id()};
        *response.mutable_job() = store::GetJob(backend.database, job);
        MoveInto(response.mutable_running(), store::ListRunningRuns(backend.database, job, kRunningShown));
      });

  service->Add<v1::ListJobsRequest, v1::ListJobsResponse>(
      Permission::kView,
      [&backend](const Caller&, const v1::ListJobsRequest& request, v1::ListJobsResponse& response) {
        if (request.limit() < 0 || request.limit() > kMostJobsPerPage) {
          throw Invalid("the limit takes 1 to {}, not {}", kMostJobsPerPage, request.limit());
        }
        const JobId before{request.before_id() > 0 ? request.before_id() : INT64_MAX};
        const int limit = request.limit() > 0 ? request.limit() : kDefaultJobsPerPage;
        MoveInto(response.mutable_jobs(), store::ListJobs(backend.database, before, limit, request.filter()));
      });

  service->Add<v1::FindJobRequest, v1::FindJobResponse>(
      Permission::kView,
      [&backend](const Caller& caller, const v1::FindJobRequest& request, v1::FindJobResponse& response) {
        response.set_job_id(FindJobFor(backend.database, caller.credential(), request.name()).value);
      });

  service->Add<v1::AnnotateJobRequest, v1::AnnotateJobResponse>(
      Permission::kSubmit, [&backend](const Caller& caller, const v1::AnnotateJobRequest& request,
                                      v1::AnnotateJobResponse& response) {
        const JobId job{request.job_id()};
        RequireOwnerOfJob(backend, caller, job);
        store::AnnotateJob(backend.database, request);
        caller.Record("tag", fmt::format("job {}", job.value));
        *response.mutable_job() = store::GetJob(backend.database, job);
      });

  service->Add<v1::ListRunsRequest, v1::ListRunsResponse>(
      Permission::kView,
      [&backend](const Caller&, const v1::ListRunsRequest& request, v1::ListRunsResponse& response) {
        const JobId job{request.job_id()};
        std::vector<v1::Run> runs =
            store::ListRuns(backend.database, job, {request.after_id()}, kRunsPerPage);
        AddPeakShares(runs, store::ListPeaksBeside(backend.database, runs));
        MoveInto(response.mutable_runs(), std::move(runs));
        if (response.runs().empty()) store::GetJob(backend.database, job);  // Throws if there is none.
        response.set_more(response.runs_size() == kRunsPerPage);
      });

  service->Add<v1::CancelJobRequest, v1::CancelJobResponse>(
      Permission::kSubmit,
      [&backend](const Caller& caller, const v1::CancelJobRequest& request, v1::CancelJobResponse& response) {
        const JobId job{request.job_id()};
        RequireOwnerOfJob(backend, caller, job);
        const store::Cancellation cancellation = store::CancelJob(backend.database, job);
        caller.Record("cancel", fmt::format("job {}", job.value));
        for (const std::string& workload : cancellation.cancelled) {
          backend.metrics.CountFinishedRun(workload, v1::RUN_STATE_CANCELLED);
        }
        response.set_runs(static_cast<int>(cancellation.cancelled.size()) + cancellation.stopping);
      });

  service->Add<v1::ReadLogRequest, v1::ReadLogResponse>(
      Permission::kView,
      [&backend](const Caller&, const v1::ReadLogRequest& request, v1::ReadLogResponse& response) {
        response.set_data(store::ReadLog(backend.database, request.attempt(), request.offset()));
      });

  service->Add<v1::GetStepsRequest, v1::GetStepsResponse>(
      Permission::kView,
      [&backend](const Caller&, const v1::GetStepsRequest& request, v1::GetStepsResponse& response) {
        if (auto steps = store::GetSteps(backend.database, {request.run_id()})) {
          *response.mutable_steps() = std::move(*steps);
        }
      });

  service->Add<v1::GetTelemetryRequest, v1::GetTelemetryResponse>(
      Permission::kView,
      [&backend](const Caller&, const v1::GetTelemetryRequest& request, v1::GetTelemetryResponse& response) {
        if (auto telemetry = store::GetTelemetry(backend.database, {request.run_id()}))
          *response.mutable_telemetry() = std::move(*telemetry);
      });
  return service;
}

}  // namespace regatta
