#pragma once

#include <optional>
#include <vector>

#include "core/types/ids.h"
#include "regatta/v1/result_service.pb.h"
#include "server/store/database/database.h"

namespace regatta::store {

// The request's limits must be filled in. `agents` are those that its selector matches, if it has one. Throws
// kNotFound, with the cause, if there is no series.
v1::GetHistoryResponse GetHistory(Database& database, const v1::GetHistoryRequest& request,
                                  const std::optional<std::vector<AgentId>>& agents);

}  // namespace regatta::store
