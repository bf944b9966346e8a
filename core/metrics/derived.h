#pragma once

#include <optional>

#include "core/metrics/definitions.h"
#include "regatta/v1/result.pb.h"

namespace regatta {

// A result whose environment has this entry is of a server that its agent did not run. It never has a price.
inline constexpr const char* kRemoteServer = "remote_server";

// In the environment of a result whose power is the mean of the whole run. Its throughput may be that of a
// shorter stretch, so the two are not divided.
inline constexpr const char* kPowerCovers = "power_covers";

// What a run is charged an hour, in USD.
double HourlyRate(const v1::Price& price, const v1::Portion& portion);

// Adds each metric whose definition has a `derive` function. Earlier costs are dropped first, since the price
// may have changed.
void DeriveMetrics(v1::Result& result);

// The `derive` functions of the definitions.
std::optional<v1::Metric> CostOfTime(const MetricDefinition& cost, const v1::Result& result);
std::optional<v1::Metric> ThroughputPerPrice(const MetricDefinition& definition, const v1::Result& result);
std::optional<v1::Metric> CostPerMillionTokens(const MetricDefinition& cost, const v1::Result& result);
std::optional<v1::Metric> EnergyPerToken(const MetricDefinition& energy, const v1::Result& result);
std::optional<v1::Metric> WorkPerJoule(const MetricDefinition& definition, const v1::Result& result);

}  // namespace regatta
