#pragma once

#include <grpcpp/support/status.h>

#include <exception>

#include "base/error.h"

namespace regatta {

// An Error keeps its kind across the wire. Any other exception is INTERNAL.
grpc::Status ToStatus(const std::exception& exception);
Error ToError(const grpc::Status& status);

}  // namespace regatta
