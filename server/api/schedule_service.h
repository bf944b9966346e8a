#pragma once

#include <memory>

#include "regatta/v1/schedule_service.pb.h"
#include "server/backend/backend.h"
#include "server/backend/unary_service.h"

namespace regatta {

// schedule_service.proto says what each call does.
std::unique_ptr<UnaryService> MakeScheduleService(const Backend& backend);

}  // namespace regatta
