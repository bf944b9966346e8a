#pragma once

#include "agent/attempt/activity.h"
#include "core/telemetry/recorder.h"

namespace regatta {

// Completes the report that a HealthRun measured, with what the probes saw, and judges it. If the task asks
// for that and nothing failed, its values become the accepted ones in the agent's state folder.
void AddHealthVerdict(const AttemptContext& context, const v1::Task& task, const Recorder& recorder,
                      v1::Result& result);

}  // namespace regatta
