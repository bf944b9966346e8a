#pragma once

#include "regatta/v1/job_service.grpc.pb.h"
#include "server/backend/backend.h"

namespace regatta {

// job_service.proto says what each call does.
class JobService final : public v1::JobService::CallbackService {
 public:
  explicit JobService(const Backend& backend) : backend_(backend) {}

 private:
  using Context = grpc::CallbackServerContext;
  using Reactor = grpc::ServerUnaryReactor;

  Reactor* SubmitJob(Context* context, const v1::SubmitJobRequest* request,
                     v1::SubmitJobResponse* response) override;
  Reactor* PlanJob(Context* context, const v1::PlanJobRequest* request,
                   v1::PlanJobResponse* response) override;
  Reactor* GetJob(Context* context, const v1::GetJobRequest* request, v1::GetJobResponse* response) override;
  Reactor* ListJobs(Context* context, const v1::ListJobsRequest* request,
                    v1::ListJobsResponse* response) override;
  Reactor* ListRuns(Context* context, const v1::ListRunsRequest* request,
                    v1::ListRunsResponse* response) override;
  Reactor* CancelJob(Context* context, const v1::CancelJobRequest* request,
                     v1::CancelJobResponse* response) override;
  Reactor* ReadLog(Context* context, const v1::ReadLogRequest* request,
                   v1::ReadLogResponse* response) override;
  Reactor* GetSteps(Context* context, const v1::GetStepsRequest* request,
                    v1::GetStepsResponse* response) override;
  Reactor* GetTelemetry(Context* context, const v1::GetTelemetryRequest* request,
                        v1::GetTelemetryResponse* response) override;

  const Backend& backend_;
};

// Throws unless the caller may have this run, and the server has its uploads.
void CheckSubmission(const Backend& backend, const Caller& caller, const v1::JobSpec& spec);

}  // namespace regatta
