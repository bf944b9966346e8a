#include "cli/client/client.h"

#include <thread>

#include "core/results/archive.h"
#include "core/results/scaling.h"
#include "core/types/limits.h"
#include "regatta/v1/access_service.grpc.pb.h"
#include "regatta/v1/file_service.grpc.pb.h"
#include "regatta/v1/finding_service.grpc.pb.h"
#include "regatta/v1/fleet_service.grpc.pb.h"
#include "regatta/v1/housekeeping_service.grpc.pb.h"
#include "regatta/v1/job_service.grpc.pb.h"
#include "regatta/v1/rental_service.grpc.pb.h"
#include "regatta/v1/result_service.grpc.pb.h"
#include "regatta/v1/schedule_service.grpc.pb.h"
#include "regatta/v1/webhook_service.grpc.pb.h"
#include "rpc/connection.h"
#include "spec/upload_files.h"
#include "system/uuid.h"

namespace regatta {
namespace {

using AccessStub = v1::AccessService::Stub;
using FileStub = v1::FileService::Stub;
using FindingStub = v1::FindingService::Stub;
using FleetStub = v1::FleetService::Stub;
using HousekeepingStub = v1::HousekeepingService::Stub;
using JobStub = v1::JobService::Stub;
using RentalStub = v1::RentalService::Stub;
using ResultStub = v1::ResultService::Stub;
using ScheduleStub = v1::ScheduleService::Stub;
using WebhookStub = v1::WebhookService::Stub;

template <typename Message>
std::vector<Message> ToVector(const google::protobuf::RepeatedPtrField<Message>& field) {
  return {field.begin(), field.end()};
}

}  // namespace

Client::Client(const Endpoint& server) : connection_(std::make_unique<Connection>(server)) {}

Client::~Client() = default;

const Endpoint& Client::endpoint() const { return connection_->endpoint(); }

v1::GetStatusResponse Client::GetStatus(bool with_storage) {
  v1::GetStatusRequest request;
  request.set_with_storage(with_storage);
  return connection_->Call(&FleetStub::GetStatus, request);
}

std::vector<v1::Agent> Client::ListAgents(const std::string& selector) {
  v1::ListAgentsRequest request;
  request.set_selector(selector);
  return ToVector(connection_->Call(&FleetStub::ListAgents, request).agents());
}

std::vector<v1::Workload> Client::ListWorkloads(const std::string& name) {
  v1::ListWorkloadsRequest request;
  request.set_name(name);
  return ToVector(connection_->Call(&FleetStub::ListWorkloads, request).workloads());
}

v1::Job Client::SubmitJob(const v1::JobSpec& spec) {
  constexpr int kTries = 4;
  v1::SubmitJobRequest request;
  *request.mutable_spec() = spec;
  request.set_request_id(RandomUuid());
  request.set_accept_cost(spec.has_rent());
  for (int tried = 1;; ++tried) {
    try {
      return connection_->Call(&JobStub::SubmitJob, request).job();
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::kUnavailable || tried == kTries) throw;
      std::this_thread::sleep_for(std::chrono::milliseconds(250) * tried);
    }
  }
}

std::vector<v1::Run> Client::PlanJob(const v1::JobSpec& spec) {
  v1::PlanJobRequest request;
  *request.mutable_spec() = spec;
  return ToVector(connection_->Call(&JobStub::PlanJob, request).runs());
}

v1::GetJobResponse Client::GetJob(JobId job) {
  v1::GetJobRequest request;
  request.set_job_id(job.value);
  return connection_->Call(&JobStub::GetJob, request);
}

std::vector<v1::Job> Client::ListJobs(const v1::ListJobsRequest& request) {
  return ToVector(connection_->Call(&JobStub::ListJobs, request).jobs());
}

JobId Client::FindJob(const std::string& name) {
  v1::FindJobRequest request;
  request.set_name(name);
  return {connection_->Call(&JobStub::FindJob, request).job_id()};
}

v1::Job Client::AnnotateJob(const v1::AnnotateJobRequest& request) {
  return connection_->Call(&JobStub::AnnotateJob, request).job();
}

std::vector<v1::Run> Client::ListRuns(JobId job) {
  v1::ListRunsRequest request;
  request.set_job_id(job.value);
  std::vector<v1::Run> runs;
  for (;;) {
    v1::ListRunsResponse page = connection_->Call(&JobStub::ListRuns, request);
    std::ranges::move(*page.mutable_runs(), std::back_inserter(runs));
    if (!page.more()) break;
    request.set_after_id(runs.back().id());
  }
  AddScaling(runs);
  return runs;
}

int Client::CancelJob(JobId job) {
  v1::CancelJobRequest request;
  request.set_job_id(job.value);
  return connection_->Call(&JobStub::CancelJob, request).runs();
}

std::string Client::ReadLog(RunId run, int attempt, std::int64_t offset) {
  v1::ReadLogRequest request;
  request.mutable_attempt()->set_run_id(run.value);
  request.mutable_attempt()->set_number(attempt);
  std::string log;
  for (;;) {
    request.set_offset(offset + std::ssize(log));
    const v1::ReadLogResponse piece = connection_->Call(&JobStub::ReadLog, request);
    if (piece.data().empty()) return log;
    log += piece.data();
  }
}

v1::GetStepsResponse Client::GetSteps(RunId run) {
  v1::GetStepsRequest request;
  request.set_run_id(run.value);
  return connection_->Call(&JobStub::GetSteps, request);
}

v1::Telemetry Client::GetTelemetry(RunId run) {
  v1::GetTelemetryRequest request;
  request.set_run_id(run.value);
  return connection_->Call(&JobStub::GetTelemetry, request).telemetry();
}

std::size_t Client::Upload(const UploadFiles& upload_files) {
  v1::CreateUploadRequest request;
  *request.mutable_manifest() = upload_files.manifest();
  const v1::CreateUploadResponse state = connection_->Call(&FileStub::CreateUpload, request);
  std::size_t sent = 0;
  for (auto blob = state.missing().begin(); blob != state.missing().end();) {
    v1::PutBlobsRequest batch;
    std::size_t bytes = 0;
    for (; blob != state.missing().end() && bytes < limits::kBlobBytes; ++blob)
      bytes += (*batch.add_blobs() = upload_files.Read(*blob)).size();
    connection_->Call(&FileStub::PutBlobs, batch);
    sent += bytes;
  }
  if (state.id().empty()) connection_->Call(&FileStub::CreateUpload, request);
  return sent;
}

std::vector<v1::KeptFile> Client::ListKeptFiles(JobId job) {
  v1::ListKeptFilesRequest request;
  request.set_job_id(job.value);
  for (std::vector<v1::KeptFile> files;; request.set_after_run_id(files.back().run_id())) {
    const v1::ListKeptFilesResponse page = connection_->Call(&FileStub::ListKeptFiles, request);
    if (page.files().empty()) return files;
    files.insert(files.end(), page.files().begin(), page.files().end());
  }
}

std::string Client::GetKeptFile(RunId run, const std::string& path) {
  v1::GetKeptFileRequest request;
  request.set_run_id(run.value);
  request.set_path(path);
  return connection_->Call(&FileStub::GetKeptFile, request).data();
}

v1::GetHistoryResponse Client::GetHistory(const v1::GetHistoryRequest& request) {
  return connection_->Call(&ResultStub::GetHistory, request);
}

std::vector<v1::PointCheck> Client::CheckJob(const v1::CheckJobRequest& request) {
  return ToVector(connection_->Call(&ResultStub::CheckJob, request).points());
}

v1::Comparison Client::Compare(const v1::CompareRequest& request) {
  return connection_->Call(&ResultStub::Compare, request).comparison();
}

v1::Advice Client::Advise(const v1::AdviseRequest& request) {
  return connection_->Call(&ResultStub::Advise, request).advice();
}

v1::ImportResponse Client::Import(v1::ImportRequest request) {
  if (request.ByteSizeLong() > limits::kImportBytes) {
    std::vector<v1::Archive> parts =
        SplitArchive(std::move(*request.mutable_archive()), limits::kImportPartBytes);
    request.set_staged_id(RandomUuid());
    request.set_staged_parts(static_cast<int>(parts.size()) - 1);
    *request.mutable_archive() = std::move(parts.back());
    for (int number = 0; number < request.staged_parts(); ++number) {
      v1::StageImportRequest stage;
      stage.set_id(request.staged_id());
      stage.set_part(number);
      *stage.mutable_archive() = std::move(parts[number]);
      connection_->Call(&ResultStub::StageImport, stage);
    }
  }
  return connection_->Call(&ResultStub::Import, request);
}

std::vector<v1::Price> Client::SetPrices(std::span<const v1::Price> prices) {
  v1::SetPricesRequest request;
  request.mutable_prices()->Assign(prices.begin(), prices.end());
  return ToVector(connection_->Call(&ResultStub::SetPrices, request).prices());
}

std::vector<v1::Price> Client::ListPrices() {
  return ToVector(connection_->Call(&ResultStub::ListPrices, v1::ListPricesRequest()).prices());
}

v1::Credential Client::GetCaller() {
  return connection_->Call(&AccessStub::GetCaller, v1::GetCallerRequest()).credential();
}

v1::RedeemTokenResponse Client::RedeemToken() {
  return connection_->Call(&AccessStub::RedeemToken, v1::RedeemTokenRequest());
}

std::string Client::CreateSignInCode() {
  return connection_->Call(&AccessStub::CreateSignInCode, v1::CreateSignInCodeRequest()).code();
}

v1::CreateTokenResponse Client::CreateToken(const v1::CreateTokenRequest& request) {
  return connection_->Call(&AccessStub::CreateToken, request);
}

std::vector<v1::Credential> Client::ListTokens(bool all) {
  v1::ListTokensRequest request;
  request.set_all(all);
  return ToVector(connection_->Call(&AccessStub::ListTokens, request).credentials());
}

v1::Credential Client::RevokeToken(std::int64_t id) {
  v1::RevokeTokenRequest request;
  request.set_id(id);
  return connection_->Call(&AccessStub::RevokeToken, request).credential();
}

std::vector<v1::AuditEntry> Client::ListAudit(int limit) {
  v1::ListAuditRequest request;
  request.set_limit(limit);
  return ToVector(connection_->Call(&AccessStub::ListAudit, request).entries());
}

void Client::RemoveAgent(const std::string& name) {
  v1::RemoveAgentRequest request;
  request.set_name(name);
  connection_->Call(&FleetStub::RemoveAgent, request);
}

void Client::SetDrained(const v1::SetDrainedRequest& request) {
  connection_->Call(&FleetStub::SetDrained, request);
}

v1::SetSchedulesResponse Client::SetSchedules(const v1::SetSchedulesRequest& request) {
  return connection_->Call(&ScheduleStub::SetSchedules, request);
}

std::vector<v1::ScheduleState> Client::ListSchedules(const std::string& name) {
  v1::ListSchedulesRequest request;
  request.set_name(name);
  return ToVector(connection_->Call(&ScheduleStub::ListSchedules, request).schedules());
}

void Client::PauseSchedule(const std::string& name, bool paused) {
  v1::PauseScheduleRequest request;
  request.set_name(name);
  request.set_paused(paused);
  connection_->Call(&ScheduleStub::PauseSchedule, request);
}

v1::Tick Client::TriggerSchedule(const std::string& name) {
  v1::TriggerScheduleRequest request;
  request.set_name(name);
  return connection_->Call(&ScheduleStub::TriggerSchedule, request).tick();
}

void Client::RemoveSchedule(const std::string& name) {
  v1::RemoveScheduleRequest request;
  request.set_name(name);
  connection_->Call(&ScheduleStub::RemoveSchedule, request);
}

std::vector<v1::Finding> Client::ListFindings(bool all) {
  v1::ListFindingsRequest request;
  request.set_all(all);
  return ToVector(connection_->Call(&FindingStub::ListFindings, request).findings());
}

v1::Finding Client::ExplainFinding(std::int64_t id) {
  v1::ExplainFindingRequest request;
  request.set_id(id);
  return connection_->Call(&FindingStub::ExplainFinding, request).finding();
}

v1::Finding Client::AcceptFinding(std::int64_t id) {
  v1::AcceptFindingRequest request;
  request.set_id(id);
  return connection_->Call(&FindingStub::AcceptFinding, request).finding();
}

std::string Client::AddWebhook(const v1::Webhook& webhook) {
  v1::AddWebhookRequest request;
  *request.mutable_webhook() = webhook;
  return connection_->Call(&WebhookStub::AddWebhook, request).secret();
}

std::vector<v1::Webhook> Client::ListWebhooks() {
  return ToVector(connection_->Call(&WebhookStub::ListWebhooks, v1::ListWebhooksRequest()).webhooks());
}

void Client::TestWebhook(const std::string& name) {
  v1::TestWebhookRequest request;
  request.set_name(name);
  connection_->Call(&WebhookStub::TestWebhook, request);
}

void Client::PauseWebhook(const std::string& name, bool paused) {
  v1::PauseWebhookRequest request;
  request.set_name(name);
  request.set_paused(paused);
  connection_->Call(&WebhookStub::PauseWebhook, request);
}

void Client::RemoveWebhook(const std::string& name) {
  v1::RemoveWebhookRequest request;
  request.set_name(name);
  connection_->Call(&WebhookStub::RemoveWebhook, request);
}

void Client::SetProvider(const v1::SetProviderRequest& request) {
  connection_->Call(&RentalStub::SetProvider, request);
}

std::vector<v1::Provider> Client::ListProviders() {
  return ToVector(connection_->Call(&RentalStub::ListProviders, v1::ListProvidersRequest()).providers());
}

void Client::PauseProvider(const std::string& name, bool paused) {
  v1::PauseProviderRequest request;
  request.set_name(name);
  request.set_paused(paused);
  connection_->Call(&RentalStub::PauseProvider, request);
}

void Client::RemoveProvider(const std::string& name, bool abandon) {
  v1::RemoveProviderRequest request;
  request.set_name(name);
  request.set_abandon(abandon);
  connection_->Call(&RentalStub::RemoveProvider, request);
}

v1::PlanRentalsResponse Client::PlanRentals(const v1::JobSpec& spec) {
  v1::PlanRentalsRequest request;
  *request.mutable_spec() = spec;
  return connection_->Call(&RentalStub::PlanRentals, request);
}

std::vector<v1::Rental> Client::ListRentals(int limit) {
  v1::ListRentalsRequest request;
  request.set_limit(limit);
  return ToVector(connection_->Call(&RentalStub::ListRentals, request).rentals());
}

v1::Rental Client::GetRental(std::int64_t id) {
  v1::ListRentalsRequest request;
  request.set_id(id);
  return connection_->Call(&RentalStub::ListRentals, request).rentals().at(0);
}

void Client::EndRental(std::int64_t id) {
  v1::EndRentalRequest request;
  request.set_id(id);
  connection_->Call(&RentalStub::EndRental, request);
}

void Client::DeleteJob(JobId job) {
  v1::DeleteJobRequest request;
  request.set_job_id(job.value);
  connection_->Call(&HousekeepingStub::DeleteJob, request);
}

v1::PlanPruneResponse Client::PlanPrune(const v1::PlanPruneRequest& request) {
  return connection_->Call(&HousekeepingStub::PlanPrune, request);
}

v1::PruneJobsResponse Client::PruneJobs(std::span<const std::int64_t> jobs, bool raw_only) {
  v1::PruneJobsRequest request;
  request.set_raw_only(raw_only);
  v1::PruneJobsResponse total;
  while (!jobs.empty()) {
    request.mutable_job_ids()->Assign(jobs.begin(), jobs.end());
    const v1::PruneJobsResponse part = connection_->Call(&HousekeepingStub::PruneJobs, request);
    total.set_jobs(total.jobs() + part.jobs());
    total.set_runs(total.runs() + part.runs());
    jobs = jobs.subspan(part.done());
  }
  return total;
}

std::int64_t Client::PruneUploads() {
  return connection_->Call(&HousekeepingStub::PruneUploads, v1::PruneUploadsRequest()).bytes();
}

}  // namespace regatta
