#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/types/ids.h"
#include "regatta/v1/access_service.pb.h"
#include "regatta/v1/finding.pb.h"
#include "regatta/v1/fleet_service.pb.h"
#include "regatta/v1/housekeeping_service.pb.h"
#include "regatta/v1/job_service.pb.h"
#include "regatta/v1/rental_service.pb.h"
#include "regatta/v1/result_service.pb.h"
#include "regatta/v1/schedule_service.pb.h"
#include "regatta/v1/webhook.pb.h"
#include "rpc/endpoint.h"

namespace regatta {

class Connection;
class UploadFiles;

// The server's API as blocking calls that throw Error. After kUnavailable the next call dials afresh.
class Client {
 public:
  explicit Client(const Endpoint& server);
  ~Client();

  const Endpoint& endpoint() const;

  v1::GetStatusResponse GetStatus(bool with_storage = false);
  std::vector<v1::Agent> ListAgents(const std::string& selector);
  std::vector<v1::Workload> ListWorkloads(const std::string& name);

  // Tries a few times under one request id, so that a lost answer never makes two jobs. The user must have
  // agreed to any rent.
  v1::Job SubmitJob(const v1::JobSpec& spec);
  std::vector<v1::Run> PlanJob(const v1::JobSpec& spec);
  v1::GetJobResponse GetJob(JobId job);
  std::vector<v1::Job> ListJobs(const v1::ListJobsRequest& request);
  // By its name, or `last`.
  JobId FindJob(const std::string& name);
  v1::Job AnnotateJob(const v1::AnnotateJobRequest& request);
  // With their scaling efficiencies.
  std::vector<v1::Run> ListRuns(JobId job);
  int CancelJob(JobId job);
  // From `offset` to the end of what is stored.
  std::string ReadLog(RunId run, int attempt, std::int64_t offset);
  v1::GetStepsResponse GetSteps(RunId run);
  // It has no series if the run has none.
  v1::Telemetry GetTelemetry(RunId run);

  // Sends the blobs that the server lacks. Returns how many bytes that was.
  std::size_t Upload(const UploadFiles& upload_files);

  std::vector<v1::KeptFile> ListKeptFiles(JobId job);
  std::string GetKeptFile(RunId run, const std::string& path);

  v1::GetHistoryResponse GetHistory(const v1::GetHistoryRequest& request);
  std::vector<v1::PointCheck> CheckJob(const v1::CheckJobRequest& request);
  v1::Comparison Compare(const v1::CompareRequest& request);
  v1::Advice Advise(const v1::AdviseRequest& request);
  v1::ImportResponse Import(v1::ImportRequest request);
  std::vector<v1::Price> SetPrices(std::span<const v1::Price> prices);
  std::vector<v1::Price> ListPrices();

  v1::Credential GetCaller();
  v1::RedeemTokenResponse RedeemToken();
  std::string CreateSignInCode();
  v1::CreateTokenResponse CreateToken(const v1::CreateTokenRequest& request);
  std::vector<v1::Credential> ListTokens(bool all);
  v1::Credential RevokeToken(std::int64_t id);
  std::vector<v1::AuditEntry> ListAudit(int limit);
  void RemoveAgent(const std::string& name);
  void SetDrained(const v1::SetDrainedRequest& request);

  v1::SetSchedulesResponse SetSchedules(const v1::SetSchedulesRequest& request);
  std::vector<v1::ScheduleState> ListSchedules(const std::string& name);
  void PauseSchedule(const std::string& name, bool paused);
  v1::Tick TriggerSchedule(const std::string& name);
  void RemoveSchedule(const std::string& name);

  std::vector<v1::Finding> ListFindings(bool all);
  v1::Finding ExplainFinding(std::int64_t id);
  v1::Finding AcceptFinding(std::int64_t id);

  // Returns its secret.
  std::string AddWebhook(const v1::Webhook& webhook);
  std::vector<v1::Webhook> ListWebhooks();
  void TestWebhook(const std::string& name);
  void PauseWebhook(const std::string& name, bool paused);
  void RemoveWebhook(const std::string& name);

  void SetProvider(const v1::SetProviderRequest& request);
  std::vector<v1::Provider> ListProviders();
  void PauseProvider(const std::string& name, bool paused);
  void RemoveProvider(const std::string& name, bool abandon);
  v1::PlanRentalsResponse PlanRentals(const v1::JobSpec& spec);
  std::vector<v1::Rental> ListRentals(int limit);
  v1::Rental GetRental(std::int64_t id);
  void EndRental(std::int64_t id);

  void DeleteJob(JobId job);
  v1::PlanPruneResponse PlanPrune(const v1::PlanPruneRequest& request);
  // Calls until all are dealt with, and returns the totals.
  v1::PruneJobsResponse PruneJobs(std::span<const std::int64_t> jobs, bool raw_only);
  // Returns how many bytes went.
  std::int64_t PruneUploads();

 private:
  std::unique_ptr<Connection> connection_;
};

}  // namespace regatta
