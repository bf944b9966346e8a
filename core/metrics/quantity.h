#pragma once

#include <string>
#include <string_view>

namespace regatta {

// To four digits, in a scale that suits it: "233.1 GFLOP/s", "3.887 ms", "88.12%", "225,034", "$0.983".
std::string FormatQuantity(double value, std::string_view unit);

// "1 run", "2 runs".
std::string Count(std::size_t count, std::string_view noun);

}  // namespace regatta
