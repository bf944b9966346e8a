#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/telemetry/sample.h"

namespace regatta {

// One card's answers to a query, by field.
using HlSmiRow = std::map<std::string, std::string>;

// Reads hl-smi's CSV, with or without units. A header, if there is one, names the fields instead of `fields`.
// Throws on a row of another width.
std::vector<HlSmiRow> ParseHlSmi(std::string_view output, std::vector<std::string> fields);

// Absent for a word such as N/A.
std::optional<double> HlSmiNumber(const HlSmiRow& row, const std::string& field);

void AddHlSmiSamples(const HlSmiRow& row, const std::string& device, Samples& samples);

}  // namespace regatta
