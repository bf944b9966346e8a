#pragma once

#include "runner/nn/pass.h"

namespace regatta::runner {

// In training, zeroes this share of the elements at random, and scales up the others to make up for it.
at::Tensor Dropout(const at::Tensor& x, Pass pass, double share);

}  // namespace regatta::runner
