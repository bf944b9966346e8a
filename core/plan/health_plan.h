#pragma once

#include "regatta/v1/job.pb.h"

namespace regatta {

// Whether a failed device is to be taken out of service, which only an administrator may ask for.
bool AsksToDrain(const v1::Benchmark& benchmark);

// Throws if a health check has an option that means nothing to it, or another workload has one of its.
void CheckHealthTask(const v1::Benchmark& benchmark, const v1::Task& task);

}  // namespace regatta
