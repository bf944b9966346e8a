#pragma once

#include "runner/harness/failure.h"

namespace regatta::runner {

// Call inside a catch block. Turns an exception from PyTorch or the standard library into a Failure with the
// right reason.
Failure CurrentFailure();

}  // namespace regatta::runner
