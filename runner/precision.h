#pragma once

#include <c10/core/ScalarType.h>

#include "runner/catalog.h"

namespace regatta::runner {

// Applies the `dtype` parameter, and returns the type that products are computed in. TF32 is on for `tf32`
// and off for every other, whatever PyTorch's default, and is recorded. What the device cannot do is
// `unsupported`.
c10::ScalarType ApplyPrecision(const Context& context);

}  // namespace regatta::runner
