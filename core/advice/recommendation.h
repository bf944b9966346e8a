#pragma once

#include <string>

#include "core/advice/sizing.h"
#include "regatta/v1/advice.pb.h"

namespace regatta {

// Adds the lead, the hours from which owning beats renting, and the conclusions, all from the advice's
// options.
void Recommend(const Sizing& sizing, v1::Advice& advice);

// "$0.983", "$54.58" or "$23,922".
std::string FormatMoney(double usd);
// "1 month" or "2.5 months".
std::string FormatMonths(double months);

}  // namespace regatta
