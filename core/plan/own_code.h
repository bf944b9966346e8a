#pragma once

#include "regatta/v1/job.pb.h"
#include "regatta/v1/run.pb.h"

// A command, a model's file and a math library's path all run code of the user's choosing.
namespace regatta {

bool RunsOwnCode(const v1::Benchmark& benchmark);
bool RunsOwnCode(const v1::Task& task);

}  // namespace regatta
