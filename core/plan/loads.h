#pragma once

#include <vector>

#include "regatta/v1/job.pb.h"
#include "regatta/v1/run.pb.h"

// The parameters `rate`, `concurrency` and `within`, in every workload that serves requests.

namespace regatta {

// Whether the task sends or serves a stream of requests, and so reports loads and no steps.
bool HasLoad(const v1::Task& task);

// Whether it searches for the highest rate. Its loads are then trials, and not points that were asked for.
bool SearchesForRate(const v1::Task& task);

// A server may take minutes to start, so one run of it takes all the rates, or else all the concurrencies.
// This joins their values with commas, unless the server's command depends on them. `axes` are expanded.
void JoinLoads(const v1::Command& server, std::vector<v1::Axis>& axes);

// Gives the task's limits their one spelling. Throws if they, or its load, cannot be measured.
void SettleLoad(v1::Task& task);

}  // namespace regatta
