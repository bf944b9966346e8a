#pragma once

#include <memory>

#include "regatta/v1/finding_service.pb.h"
#include "server/backend/backend.h"
#include "server/backend/unary_service.h"

namespace regatta {

// finding_service.proto says what each call does.
std::unique_ptr<UnaryService> MakeFindingService(const Backend& backend);

}  // namespace regatta
