#pragma once

#include "agent/sampling/monitor.h"
#include "agent/settings/settings.h"
#include "regatta/v1/job.pb.h"

namespace regatta {

// Executes a planned run as an agent that has joined a server would, and adds its attempt. Its output goes to
// standard error, and Ctrl-C cancels it.
v1::Outcome ExecuteLocally(const AgentSettings& settings, const v1::Agent& agent, Monitor& monitor,
                           v1::Run& run);

// The same for the one run of a health check, which it returns with its outcome.
v1::Run CheckHealthLocally(const AgentSettings& settings, Monitor& monitor, v1::JobSpec spec);

}  // namespace regatta
