#pragma once

#include <span>
#include <vector>

#include "core/types/ids.h"
#include "regatta/v1/agent.pb.h"
#include "regatta/v1/job.pb.h"

namespace regatta {

struct Plan {
  // Queued or skipped, in the order in which each agent should take them. All points come before any repeat,
  // so that a slow minute does not fall on the repeats of one point.
  std::vector<v1::Run> runs;
  // In a job for any one agent, those that may take it. Its runs then name no agent.
  std::vector<AgentId> candidates;
};

// Expands a job: sweep × matching agents × repeats. What no matching agent takes is an error. What only some
// take is skipped on the others as `unsupported`.
Plan PlanJob(const v1::JobSpec& spec, std::span<const v1::Agent> fleet);

}  // namespace regatta
