#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "server/store/database/database.h"

namespace regatta::store {

// The bytes on disk of each kind of data, with its indexes, as in GetStatusResponse.
std::map<std::string, std::int64_t> MeasureStorage(Database& database);

}  // namespace regatta::store
