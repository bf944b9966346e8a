#pragma once

#include <span>
#include <string>

#include "core/health/verdicts.h"
#include "present/text/screen.h"

namespace regatta {

// Each device's verdict, its evidence, and what to do. Checks that passed are listed only with `details`, or
// for a lone device.
std::string RenderHealth(std::span<const MachineHealth> machines, bool details, const Screen& screen);

}  // namespace regatta
