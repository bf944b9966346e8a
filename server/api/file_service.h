#pragma once

#include <memory>

#include "regatta/v1/file_service.pb.h"
#include "server/backend/backend.h"
#include "server/backend/unary_service.h"

namespace regatta {

// file_service.proto says what each call does.
std::unique_ptr<UnaryService> MakeFileService(const Backend& backend);

}  // namespace regatta
