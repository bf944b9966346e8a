#pragma once

#include <array>
#include <string_view>

namespace regatta {

// The columns of an export that are neither parameters nor metrics with their units.
inline constexpr auto kExportColumns = std::to_array<std::string_view>(
    {"regatta_run", "machine", "workload", "device", "state", "reason", "flags", "imported_from",
     "throughput", "throughput_low", "throughput_high", "throughput_better", "unit", "price_per_hour"});

}  // namespace regatta
