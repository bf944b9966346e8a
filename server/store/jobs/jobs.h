#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "core/plan/plan.h"
#include "core/types/ids.h"
#include "regatta/v1/job.pb.h"
#include "regatta/v1/job_service.pb.h"
#include "server/store/database/database.h"

namespace regatta::store {

// Stores a job with all of its runs. Absent, with nothing stored, if a job already has the non-empty request
// id.
std::optional<JobId> CreateJob(Database& database, const v1::JobSpec& spec, const std::string& request_id,
                               const Plan& plan, const std::string& submitter = "");
std::optional<JobId> CreateJob(Transaction& tx, const v1::JobSpec& spec, const std::string& request_id,
                               const Plan& plan, const std::string& submitter);

// Adds the plan's runs to a job.
void InsertPlan(Transaction& tx, JobId job, int priority, const Plan& plan);

// A job that a schedule makes, below every other in priority.
struct ScheduledJob {
  std::string schedule;
  std::chrono::milliseconds deadline{};
  bool confirms = false;
};
JobId CreateJob(Transaction& tx, const v1::JobSpec& spec, const Plan& plan, const ScheduledJob& scheduled);

std::optional<JobId> FindRequest(Database& database, const std::string& request_id);

Error NoSuchJob(JobId job);

// Throws kNotFound.
v1::Job GetJob(Database& database, JobId job);

// The newest first.
std::vector<v1::Job> ListJobs(Database& database, JobId before, int limit, const v1::JobFilter& filter);

// The name under which it was submitted or, for a schedule's job, that schedule's owner.
std::string OwnerOfJob(Database& database, JobId job);
std::string OwnerOfJob(Transaction& tx, JobId job);

struct Cancellation {
  std::vector<std::string> cancelled;  // The workload of each queued run, which is now over.
  int stopping = 0;                    // Running runs, which are over once their agents report.
};
Cancellation CancelJob(Database& database, JobId job);

}  // namespace regatta::store
