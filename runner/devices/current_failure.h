#pragma once

#include "runner/harness/failure.h"

namespace regatta::runner {

// Call while handling an exception. Gives one of PyTorch's or the standard library's its reason.
Failure CurrentFailure();

}  // namespace regatta::runner
