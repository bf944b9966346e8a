#pragma once

#include <span>
#include <string>

#include "core/health/verdicts.h"
#include "present/json/json_parts.h"

namespace regatta {

// {"verdict", "devices"}.
Json HealthJson(std::span<const MachineHealth> machines);

}  // namespace regatta
