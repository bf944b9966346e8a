#pragma once

#include <string>
#include <vector>

#include "core/types/ids.h"
#include "regatta/v1/archive.pb.h"
#include "server/store/database/database.h"

namespace regatta::store {

struct Imported {
  JobId job;
  bool known = false;  // The job was here already: imported before, or measured here and exported.
};

// Stores a checked archive as one job that is over.
Imported ImportJob(Database& database, const v1::Archive& archive, const std::vector<std::string>& files);

}  // namespace regatta::store
