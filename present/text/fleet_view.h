#pragma once

#include <span>
#include <string>

#include "present/text/screen.h"
#include "regatta/v1/agent.pb.h"

namespace regatta {

// What each machine is.
std::string RenderAgents(std::span<const v1::Agent> agents, const Screen& screen);

// What each machine's CPU and accelerators are doing.
std::string RenderTop(std::span<const v1::Agent> agents, const Screen& screen);

}  // namespace regatta
