#pragma once

namespace regatta::runner {

// From now on, a tensor that would take the host's past this many bytes is `out-of-memory`. A host seldom
// refuses memory by itself: it swaps, which gives a wrong number, or it kills some process.
void LimitHostMemory(double bytes);

}  // namespace regatta::runner
