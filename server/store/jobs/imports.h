#pragma once

#include <string>
#include <vector>

#include "core/types/ids.h"
#include "regatta/v1/archive.pb.h"
#include "regatta/v1/result_service.pb.h"
#include "server/store/database/database.h"

namespace regatta::store {

struct Imported {
  JobId job;
  bool known = false;  // The job was here already: imported before, or measured here and exported.
};

// Keeps some runs of a large import until ImportJob takes them, or for a day.
void StageImport(Database& database, const std::string& id, int part, const v1::Archive& archive);

// Stores a checked archive as one job that is over.
Imported ImportJob(Database& database, const v1::ImportRequest& request, const std::string& submitter);

}  // namespace regatta::store
