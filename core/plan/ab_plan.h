#pragma once

#include "regatta/v1/job.pb.h"
#include "regatta/v1/workload.pb.h"

namespace regatta {

// The one task of a benchmark that has sides. Throws if either is more than one point, or not one that the
// workload takes.
v1::Task MakeAbTask(const v1::Benchmark& benchmark, const v1::Workload& workload);

}  // namespace regatta
