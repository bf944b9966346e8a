#pragma once

#include "agent/settings/settings.h"

namespace regatta {

// The options of `join` that describe the machine and how it reaches the server, which later starts of the
// agent get without being told. --allow and --run-as are not among them, so code runs only when asked for.

// Fills in those that were not given this time.
void RecallSettings(AgentSettings& settings);

void RememberSettings(const AgentSettings& settings);

}  // namespace regatta
