#pragma once

#include <memory>

#include "regatta/v1/housekeeping_service.pb.h"
#include "server/backend/backend.h"
#include "server/backend/unary_service.h"

namespace regatta {

// housekeeping_service.proto says what each call does.
std::unique_ptr<UnaryService> MakeHousekeepingService(const Backend& backend);

}  // namespace regatta
