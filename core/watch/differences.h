#pragma once

#include <span>
#include <string>
#include <vector>

#include "regatta/v1/finding.pb.h"
#include "regatta/v1/result.pb.h"

namespace regatta {

// What differs in the software or the hardware, as in "driver: 550.54 to 570.86". Empty if nothing does.
// Machines that got the same upgrade have the same text.
std::string CauseOf(const v1::Result& before, const v1::Result& after);

// The flags that are new, and the devices' readings that are over 5% from the median of the others.
std::vector<v1::Difference> CompareConditions(std::span<const v1::Result* const> usual,
                                              const v1::Result& now);

// Fills in the change's differences and operators.
void Explain(const v1::Result& before, const v1::Result& after, v1::Change& change);

}  // namespace regatta
