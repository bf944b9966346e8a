#pragma once

#include <string>

#include "core/telemetry/curve.h"
#include "present/text/screen.h"
#include "regatta/v1/run.pb.h"

namespace regatta {

// Bars from zero to the highest sample, over `seconds` in so many columns. A gap, as in a sleep, stays blank.
std::string Sparkline(const TelemetryCurve& curve, double seconds, int columns);

// A sparkline for each series but those of single cores, under a line that marks the measured stretches.
// Empty if the run was too short to have a shape.
std::string RenderCurves(const v1::Run& run, const v1::Telemetry& telemetry, const Screen& screen);

}  // namespace regatta
