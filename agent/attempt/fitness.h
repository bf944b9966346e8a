#pragma once

#include <string>

#include "agent/settings/settings.h"

namespace regatta {

// Why every run would fail on this agent now, as when its disk is full or read-only. Empty if nothing is
// wrong.
std::string WhyUnfit(const AgentSettings& settings);

}  // namespace regatta
