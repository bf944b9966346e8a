#pragma once

#include <string>

#include "present/text/screen.h"
#include "regatta/v1/run.pb.h"

namespace regatta {

// The learning curve. Empty if there is none.
std::string RenderEpochs(const v1::Run& run, const Screen& screen);

// The largest of the operators that a profile found, under the run's name. Empty if there was none.
std::string RenderCostCentres(const v1::Run& run, const Screen& screen);

// All that is known about a run: its attempts, metrics, learning curve and environment.
std::string RenderRun(const v1::Run& run, const Screen& screen);

}  // namespace regatta
