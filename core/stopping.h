#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "regatta/v1/run.pb.h"
#include "regatta/v1/workload.pb.h"

namespace regatta {

// Reads `val_accuracy>=0.88` or `val_accuracy >= 88%`.
v1::Target ParseTarget(std::string_view text);
std::string FormatTarget(const v1::Target& target);

// Reads `1%` or `0.01`.
double ParsePrecision(std::string_view text);

// Throws unless the workload, with the task's parameters, can stop in the way that the task asks.
void CheckStopping(const v1::Task& task, const v1::Workload& workload);

// The asked timeout, or an hour beyond the asked duration.
std::chrono::nanoseconds Timeout(const v1::Stopping& stopping);

}  // namespace regatta
