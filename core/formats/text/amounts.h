#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace regatta {

// Numbers with the marks that people and programs put around them.

// In seconds: `1:15`, `1:02:03.5`, `1 day, 2:03:04`, `0m1.2s` or `1h 2m`. Absent for anything else, and for a
// single number.
std::optional<double> ParseClockTime(std::string_view text);

// What `k`, `K`, `M`, `G`, `T` or a word such as `million` after a number multiplies it by. Absent for any
// other text.
std::optional<double> ScaleOf(std::string_view suffix);

// Whether the text is a unit that Regatta knows, or is anything for each second.
bool IsUnit(std::string_view text);

struct Amount {
  double value = 0;
  std::string unit;
};

// A speed as a rate: 2.5 s/it becomes 0.4 it/s. A scale in its unit, as in `k tokens/s`, is applied.
Amount AsThroughput(Amount speed);

}  // namespace regatta
