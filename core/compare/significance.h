#pragma once

#include <span>

#include "regatta/v1/result.pb.h"

namespace regatta {

// The share by which a machine's speed may drift between two runs.
inline constexpr double kDrift = 0.10;

// People buy hardware and block releases on a verdict, so its interval is at 99%, where a metric's is at 95%.

// Gives an A/B run its ratio and answer, from its pairs and its margin. A pair of fresh processes is the unit
// of replication: the interval is Student's t over the logarithms of the pairs' ratios. There must be a pair.
void DecideVerdict(v1::Verdict& verdict);

// Whether B was found slower, and by more than this share.
bool IsSlowerBy(const v1::Verdict& verdict, double share);

// Whether two sets of positive values, from repeats in fresh processes, differ beyond their noise. Each needs
// two values. Repeats that were not interleaved share their machine's slow drift, which their spread does not
// show. So each set counts as at most three independent values, and Welch's interval must exclude any
// difference below 10%.
bool ClearlyDiffer(std::span<const double> first, std::span<const double> second);

}  // namespace regatta
