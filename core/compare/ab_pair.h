#pragma once

#include "regatta/v1/result.pb.h"
#include "regatta/v1/run.pb.h"

namespace regatta {

// Adds one pair of an A/B run to its verdict: each side's rate, by the best measure of speed that both have.
// A time is inverted, and B's value is converted to A's unit. Throws if the two cannot be compared with each
// other, or with the earlier pairs.
void AddPair(const v1::Result& a, const v1::Result& b, v1::Verdict& verdict, const v1::Command& command = {});

}  // namespace regatta
