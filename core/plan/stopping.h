#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "core/types/params.h"
#include "regatta/v1/run.pb.h"
#include "regatta/v1/workload.pb.h"

namespace regatta {

// Reads `val_accuracy>=0.88` or `val_accuracy >= 88%`.
v1::Target ParseTarget(std::string_view text);
std::string FormatTarget(const v1::Target& target);

// The task's parameters, and `until` if it has a target. Runs of a workload with the same ones did the same
// work.
Params PointParams(const v1::Task& task);

// Whether it lies between 0 and 1.
bool IsShare(double share);

// Reads `1%` or `0.01`. An error calls it by `name`.
double ParseShare(std::string_view name, std::string_view text);

// Throws unless it is positive and within the limit.
void CheckDuration(std::string_view name, const google::protobuf::Duration& duration);

// Whether it has a duration, a precision or a target. A timeout only fails a run.
bool SaysWhenToStop(const v1::Stopping& stopping);

// Throws unless the workload, with the task's parameters, can stop in the way that the task asks.
void CheckStopping(const v1::Task& task, const v1::Workload& workload);

// The asked timeout, or an hour beyond the asked duration.
std::chrono::nanoseconds Timeout(const v1::Stopping& stopping);

}  // namespace regatta
