#pragma once

#include "agent/probes/probe.h"
#include "agent/settings/settings.h"
#include "regatta/v1/agent.pb.h"

namespace regatta {

// What the agent tells the server about itself. Makes its id on first use, and asks the runner what it can
// do.
v1::Agent DescribeAgent(const AgentSettings& settings, const Inventory& inventory);

// Brings the description up to date with `runtime add` and `runtime remove`. Returns whether it changed.
bool RefreshRuntimes(const AgentSettings& settings, v1::Agent& agent);

}  // namespace regatta
