#pragma once

#include <string>

#include "server/store/database/database.h"

namespace regatta::store {

// Makes the role `regatta_reader`, or gives it this password. It can read the documented views, and nothing
// else.
void SetUpReader(Database& database, const std::string& password);

}  // namespace regatta::store
