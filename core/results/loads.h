#pragma once

#include <vector>

#include "regatta/v1/run.pb.h"

namespace regatta {

// A copy of the run for each of its loads, with that load's parameters and figures, and that load alone in
// `loads`. A run without loads is returned as it is.
std::vector<v1::Run> RunsOfLoads(const v1::Run& run);

// The runs as the points that were asked for. A run with several loads gives one for each. A search for the
// highest rate stays one, since its other loads were only trials.
std::vector<v1::Run> SplitIntoPoints(std::vector<v1::Run> runs);

// Null if the result has no loads.
const v1::Load* BestLoad(const v1::Result& result);

}  // namespace regatta
