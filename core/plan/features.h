#pragma once

#include <string>
#include <vector>

#include "regatta/v1/agent.pb.h"
#include "regatta/v1/run.pb.h"

namespace regatta {

// What an agent of this release declares in `features`.
std::vector<std::string> AgentFeatures();

// A part of the task that the agent would ignore, in words for a message. Empty if it understands all of it.
std::string UnsupportedFeature(const v1::Agent& agent, const v1::Task& task);

}  // namespace regatta
