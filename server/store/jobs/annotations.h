#pragma once

#include <optional>
#include <string>

#include "core/types/ids.h"
#include "regatta/v1/job_service.pb.h"
#include "server/store/database/database.h"

namespace regatta::store {

// Throws kNotFound, and kInvalid if the result would be bad or its name is not free.
void AnnotateJob(Database& database, const v1::AnnotateJobRequest& request);

// Gives a job its name, note and tags. Throws kInvalid if the name is not free.
void SetAnnotations(Transaction& tx, JobId job, const v1::Annotations& annotations);

// Why the job cannot have that name: another job or a workload has it. Empty if it can.
std::string WhyNameIsTaken(Transaction& tx, JobId job, const std::string& name);

// Throws kInvalid if one of the spec's commands has the name of a job or of a built-in workload.
void CheckCommandNamesAreFree(Database& database, const v1::JobSpec& spec);

// These two throw kNotFound. Without a submitter, the newest job is anybody's.
JobId FindNamedJob(Database& database, const std::string& name);
JobId FindLastJob(Database& database, const std::optional<std::string>& submitter);

}  // namespace regatta::store
