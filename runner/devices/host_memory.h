#pragma once

namespace regatta::runner {

// From now on, a tensor that would take the host's past this many bytes is `out-of-memory`. A host seldom
// refuses memory by itself: it swaps, which gives a wrong number, or it kills some process.
void LimitHostMemory(double bytes);

// From now on, a large tensor's memory is kept for the next of about its size. The C library would give it
// back to the system, which would clear each page again in every step.
void ReuseHostMemory();

}  // namespace regatta::runner
