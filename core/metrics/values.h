#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "regatta/v1/result.pb.h"

namespace regatta {

using Metrics = google::protobuf::Map<std::string, v1::Metric>;

// Absent if there is no such metric.
std::optional<double> ValueOf(const Metrics& metrics, const std::string& name);

// The metric in that unit. Absent if there is no such metric, or if its unit measures something else.
std::optional<v1::Metric> MetricIn(const Metrics& metrics, const std::string& name, std::string_view unit);

// Adds a metric without an interval, or replaces it.
void SetValue(v1::Result& result, const std::string& name, double value, std::string_view unit);

// The metric and its interval times a factor that is not negative, in another unit.
v1::Metric Scale(v1::Metric metric, double factor, std::string_view unit);

// Throws unless every metric and score is a finite number, every stated direction is valid, and the metrics
// are within their limit.
void CheckMetrics(const v1::Result& result);

// Does nothing if the result has a flag of that name.
void AddFlag(v1::Result& result, std::string_view name, std::string_view detail, std::string_view remedy);

// Throws on a negative time, and on a time or a score that is not finite.
void CheckEpochs(const google::protobuf::RepeatedPtrField<v1::Epoch>& epochs);

// Tells the user what had to be guessed, unless the result says so already.
void AddAssumption(v1::Result& result, const std::string& sentence);

}  // namespace regatta
