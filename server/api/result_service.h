#pragma once

#include <memory>

#include "regatta/v1/result_service.pb.h"
#include "server/backend/backend.h"
#include "server/backend/unary_service.h"

namespace regatta {

// result_service.proto says what each call does.
std::unique_ptr<UnaryService> MakeResultService(const Backend& backend);

}  // namespace regatta
