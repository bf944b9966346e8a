#pragma once

#include "loadgen/event_writer.h"
#include "loadgen/options.h"

namespace regatta::loadgen {

// Makes one run of `llm-serve`: starts the server if there is a command for it, warms it up, and measures
// each load or searches for the highest rate. Returns false if it has reported a failure. Throws on others.
bool MeasureServer(const Options& options, EventWriter& events);

}  // namespace regatta::loadgen
