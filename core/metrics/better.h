#pragma once

#include <cstdint>
#include <string_view>

namespace regatta {

// Which way a metric is better.
enum class Better : std::uint8_t { kHigher, kLower, kNeither };

// `higher`, `lower` or `neither`, as users, JSON and SQL spell it.
const char* ToText(Better better);

// Takes any letter case. Throws on another word, naming the metric.
Better ParseBetter(std::string_view metric, std::string_view text);

}  // namespace regatta
