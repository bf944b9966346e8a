#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/metrics/definitions.h"
#include "core/types/ids.h"
#include "core/watch/outliers.h"
#include "regatta/v1/access.pb.h"
#include "regatta/v1/advice.pb.h"
#include "regatta/v1/comparison.pb.h"
#include "regatta/v1/fleet_service.pb.h"
#include "regatta/v1/history.pb.h"
#include "regatta/v1/job_service.pb.h"
#include "regatta/v1/schedule.pb.h"
#include "regatta/v1/webhook.pb.h"

// Every document that --json prints. Scripts rely on these, so a key is never renamed or removed.
namespace regatta {

// The step times and telemetry that were fetched for some runs. They are stored apart from the runs.
struct RawData {
  std::map<RunId, v1::Steps> steps;
  std::map<RunId, v1::Telemetry> telemetry;
};

// A job whose id is zero is printed as a dry run.
std::string JobJson(const v1::Job& job, std::span<const v1::Run> runs, const RawData& raw_data = {});
// Only the array of that document's runs.
std::string RunsJson(std::span<const v1::Run> runs, const RawData& raw_data = {});
// An A/B run, whose verdict and ratio are null if it failed.
std::string AbRunJson(const v1::Run& run, bool gate_tripped);
std::string PricesJson(std::span<const v1::Price> prices);
std::string FileJson(const std::string& file);
std::string JobsJson(std::span<const v1::Job> jobs);
std::string JobSummaryJson(const v1::Job& job);
std::string HistoryJson(std::span<const v1::MetricHistory> series, bool more);
std::string ComparisonJson(const v1::Comparison& comparison);
// `url` is that of its page, or empty.
std::string AdviceJson(const v1::Advice& advice, const std::string& url);
std::string PageLinkJson(const std::string& url, const std::string& sign_in_url);
std::string AgentsJson(std::span<const v1::Agent> agents);
std::string WorkloadsJson(std::span<const v1::Workload> workloads);
std::string MetricDefinitionsJson(std::span<const MetricDefinition> definitions);
std::string ErrorJson(std::string_view message);

// `token` is the whole of a new one, or empty.
std::string CredentialJson(const v1::Credential& credential, const std::string& token = "");
std::string CredentialsJson(std::span<const v1::Credential> credentials);
std::string AuditJson(std::span<const v1::AuditEntry> entries);

std::string SchedulesJson(std::span<const v1::ScheduleState> schedules);
std::string TimesJson(std::span<const std::string> times);

std::string FindingsJson(std::span<const v1::Finding> findings);
std::string FindingJson(const v1::Finding& finding);
std::string OutliersJson(const OutlierSearch& search);

// `new_secret` is that of a webhook that was just added, or empty.
std::string WebhooksJson(std::span<const v1::Webhook> webhooks, const std::string& new_secret);

// `written` has the path that each was written to, or is empty.
std::string KeptFilesJson(JobId job, std::span<const v1::KeptFile> files,
                          std::span<const std::string> written);
std::string DeletedJobJson(JobId job);

// What a prune deleted, or would.
struct PruneSummary {
  bool dry_run = false;
  std::vector<std::int64_t> job_ids;
  int jobs = 0;
  std::int64_t runs = 0;
  int raw_data_jobs = 0;
  std::int64_t upload_bytes = 0;
  std::map<std::string, int> kept;
};
std::string PruneJson(const PruneSummary& summary);

struct AttemptLog {
  std::string machine;
  std::string bytes;
};
// By run and attempt.
using Logs = std::map<std::pair<RunId, int>, AttemptLog>;
std::string LogsJson(JobId job, const Logs& logs);

}  // namespace regatta
