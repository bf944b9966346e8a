#pragma once

#include <map>
#include <string>

#include "agent/settings.h"
#include "regatta/v1/agent.pb.h"

namespace regatta {

// What the agent tells the server about itself. Makes its id on first use, and asks the runner what it can
// do.
v1::Agent DescribeAgent(const AgentSettings& settings);

// Brings the description up to date with `runtime add` and `runtime remove`. Returns whether it changed.
bool RefreshRuntimes(const AgentSettings& settings, v1::Agent& agent);

// The hardware and the system, as they go into each result's environment.
std::map<std::string, std::string> DescribeMachine();

// How many CPUs a child can really keep busy.
int UsableCpus();

}  // namespace regatta
