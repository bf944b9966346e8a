#pragma once

#include <string>

#include "core/telemetry/sample.h"

namespace regatta {

// Takes the whole records off the front of powermetrics' output, and returns the samples of each. A record
// ends at `</plist>`, since the NUL between two comes only with the next. Throws on one that is not a sample.
std::vector<Samples> TakePowerRecords(std::string& output);

}  // namespace regatta
