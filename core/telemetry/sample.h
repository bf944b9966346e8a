#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/durations.h"

namespace regatta {

struct Quantity {
  std::string_view name;
  std::string_view unit;
  bool seldom_changes = false;  // Then it makes a curve only in a run during which it does.
};

namespace quantity {

// Of `job`, this is its share of the whole host's CPUs.
inline constexpr Quantity kUtilization{"utilization", "fraction"};
// Gaudi's driver works its figure out from power. It is no share of busy time, so it has a name of its own.
inline constexpr Quantity kPowerDerivedUtilization{"power_derived_utilization", "fraction"};
inline constexpr Quantity kMemory{"memory", "bytes"};
inline constexpr Quantity kProcessMemory{"process_memory", "bytes"};
inline constexpr Quantity kProcesses{"processes", "count"};
inline constexpr Quantity kPower{"power", "W"};
// A counter. It makes no curve.
inline constexpr Quantity kEnergy{"energy", "J"};
inline constexpr Quantity kTemperature{"temperature", "°C"};
inline constexpr Quantity kClock{"clock", "MHz"};
// Shares of time. A probe that sees only a moment gives 0 or 1.
inline constexpr Quantity kThrottled{"throttled", "fraction"};
inline constexpr Quantity kPowerCapped{"power_capped", "fraction"};
inline constexpr Quantity kQuotaThrottled{"quota_throttled", "fraction"};
inline constexpr Quantity kSteal{"steal", "fraction"};
inline constexpr Quantity kOnBattery{"on_battery", "fraction"};
inline constexpr Quantity kLost{"lost", "fraction"};
// A driver's counts of errors, from any start.
inline constexpr Quantity kEccUncorrected{"ecc_uncorrected", "count", true};
inline constexpr Quantity kEccCorrected{"ecc_corrected", "count", true};
inline constexpr Quantity kRemappedRows{"remapped_rows", "count", true};
inline constexpr Quantity kXidEvents{"xid_events", "count", true};
inline constexpr Quantity kFabricErrors{"fabric_errors", "count", true};
inline constexpr Quantity kPcieReplays{"pcie_replays", "count", true};
// The code of the latest fatal Xid since the agent started or, without one, of the latest other.
inline constexpr Quantity kXid{"xid", "count", true};
inline constexpr Quantity kNeedsReset{"needs_reset", "fraction", true};
inline constexpr Quantity kRemapFailed{"remap_failed", "fraction", true};
// An idle card lowers both of these.
inline constexpr Quantity kPcieWidth{"pcie_width", "count", true};
inline constexpr Quantity kPcieGeneration{"pcie_generation", "count", true};
// The NVLinks that are up.
inline constexpr Quantity kFabricLinks{"fabric_links", "count", true};
inline constexpr Quantity kPowerLimit{"power_limit", "W", true};
inline constexpr Quantity kDefaultPowerLimit{"default_power_limit", "W", true};
// Since the last key or click.
inline constexpr Quantity kInputIdle{"input_idle", "s"};

}  // namespace quantity

// It stands for the time since the last sample of the same device and quantity.
struct Sample {
  std::string device;  // As in telemetry.proto.
  Quantity quantity;
  double value = 0;
  // Of a power: how far back the mean that it reports may reach. Of an energy counter: the time between its
  // updates. Zero if that is too short to matter.
  Seconds window{};
};

using Samples = std::vector<Sample>;

// A reading of two clocks: `awake` stops while the machine sleeps, and `elapsed` does not.
struct Instant {
  Seconds awake{};
  Seconds elapsed{};
};

}  // namespace regatta
