#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/metrics/definitions.h"
#include "core/types/ids.h"
#include "core/watch/outliers.h"
#include "regatta/v1/access.pb.h"
#include "regatta/v1/comparison.pb.h"
#include "regatta/v1/fleet_service.pb.h"
#include "regatta/v1/job_service.pb.h"
#include "regatta/v1/schedule.pb.h"

// Every document that --json prints. Scripts rely on these, so a key is never renamed or removed.
namespace regatta {

// The step times and telemetry that were fetched for some runs. They are stored apart from the runs.
struct RawData {
  std::map<RunId, v1::Steps> steps;
  std::map<RunId, v1::Telemetry> telemetry;
};

// A job whose id is zero is printed as a dry run.
std::string JobJson(const v1::Job& job, std::span<const v1::Run> runs, const RawData& raw_data = {});
// An A/B run, whose verdict and ratio are null if it failed.
std::string AbRunJson(const v1::Run& run, bool gate_tripped);
std::string PricesJson(std::span<const v1::Price> prices);
std::string FileJson(const std::string& file);
std::string JobsJson(std::span<const v1::Job> jobs);
std::string ComparisonJson(const v1::Comparison& comparison);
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

struct AttemptLog {
  std::string machine;
  std::string bytes;
};
// By run and attempt.
using Logs = std::map<std::pair<RunId, int>, AttemptLog>;
std::string LogsJson(JobId job, const Logs& logs);

}  // namespace regatta
