#pragma once

#include <memory>

#include "regatta/v1/fleet_service.pb.h"
#include "server/backend/backend.h"
#include "server/backend/unary_service.h"

namespace regatta {

// fleet_service.proto says what each call does.
std::unique_ptr<UnaryService> MakeFleetService(const Backend& backend);

}  // namespace regatta
