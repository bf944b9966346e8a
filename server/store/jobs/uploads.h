#pragma once

#include <string>
#include <vector>

#include "core/types/ids.h"
#include "regatta/v1/manifest.pb.h"
#include "regatta/v1/run.pb.h"
#include "server/store/database/database.h"

namespace regatta::store {

void PutBlob(Database& database, std::string_view data);

struct UploadState {
  std::string id;  // Empty while any blob is missing.
  std::vector<std::string> missing;
};
// Stores the upload if all of its blobs are there. Throws if they are too large together.
UploadState CreateUpload(Database& database, const v1::Manifest& manifest);

bool HasUpload(Database& database, const std::string& id);

// Throws kNotFound unless the blob belongs to the upload of the attempt that the agent is running.
std::string GetBlob(Database& database, const AgentId& agent, const v1::AttemptId& attempt,
                    const std::string& name);

}  // namespace regatta::store
