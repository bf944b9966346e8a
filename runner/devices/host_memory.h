#pragma once

namespace regatta::runner {

// From now on, a tensor that would take the host's past this many bytes is `out-of-memory`. A host seldom
// refuses memory by itself: it swaps, which gives a wrong number, or it kills some process.
void LimitHostMemory(double bytes);

// That limit, or the machine's memory if it is less.
double HostMemoryLimit();

// From now on, a large tensor's memory is kept for the next of about its size. The C library would give it
// back to the system, which would clear each page again in every step.
void ReuseHostMemory();

// Gives back what is being kept, as after a set-up whose sizes will not come again.
void ReleaseKeptHostMemory();

}  // namespace regatta::runner
