#pragma once

#include <string_view>

#include "core/types/params.h"

namespace regatta {

// Adds `cpu`, `cores` and `vector_units` from the text of /proc/cpuinfo. Arm's cores name themselves by
// number, and one of Arm's own is a Graviton only on EC2.
void DescribeCpuinfo(std::string_view text, bool on_ec2, Params& facts);

}  // namespace regatta
