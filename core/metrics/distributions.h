#pragma once

#include <array>
#include <string>
#include <vector>

#include "regatta/v1/result.pb.h"

namespace regatta {

inline constexpr std::array kPercentiles = {50, 90, 99};

using Distributions = google::protobuf::Map<std::string, v1::Distribution>;

// Sorted.
std::vector<std::string> DistributionNames(const v1::Result& result);

// The name of a percentile's metric, such as `ttft_p99`.
std::string PercentileName(const std::string& distribution, int percent);

// Adds a metric for each percentile that there are enough samples for. A percentile needs one sample beyond
// it: of 20, a "p99" would only be the largest.
void AddPercentiles(const std::string& name, const v1::Distribution& distribution, v1::Result& result);

// Adds samples to the distribution of that name, converting them to the unit that it already has. Throws on a
// bad name, direction, unit or sample, and beyond the limits.
void AddSamples(const std::string& name, const v1::Distribution& more, Distributions& distributions);

// Adds the summary and the percentiles of each distribution that has a sample.
void SummarizeDistributions(const Distributions& distributions, v1::Result& result);

}  // namespace regatta
