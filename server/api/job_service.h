#pragma once

#include <memory>

#include "regatta/v1/job_service.pb.h"
#include "server/backend/backend.h"
#include "server/backend/unary_service.h"

namespace regatta {

// job_service.proto says what each call does.
std::unique_ptr<UnaryService> MakeJobService(const Backend& backend);

// Throws unless the caller may have this run, and the server has its uploads.
void CheckSubmission(const Backend& backend, const Caller& caller, const v1::JobSpec& spec);

// Throws unless the job is the caller's own, or the caller is an administrator.
void RequireOwnerOfJob(const Backend& backend, const Caller& caller, JobId job);

// The job of that name. `last` is the caller's newest or, for a viewer, anybody's.
JobId FindJobFor(store::Database& database, const v1::Credential& caller, const std::string& name);

}  // namespace regatta
