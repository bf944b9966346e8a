#pragma once

#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "core/telemetry/recorder.h"
#include "core/telemetry/sample.h"

namespace regatta {

// A driver's count of one kind of error. Only its rise means anything.
struct ErrorCounter {
  Quantity quantity;
  const char* noun;
  // The rises above which a health check warns, and fails. They follow DCGM's.
  double normal_a_minute;
  double failing_a_minute;
};

inline constexpr auto kErrorCounters = std::to_array<ErrorCounter>({
    {quantity::kEccUncorrected, "uncorrected ECC error", 0, 0},
    {quantity::kEccCorrected, "corrected ECC error", 100, INFINITY},
    {quantity::kRemappedRows, "remapped row", 0, INFINITY},
    {quantity::kXidEvents, "Xid event", 0, INFINITY},
    {quantity::kFabricErrors, "NVLink or XGMI error", 0, 6000},
    {quantity::kPcieReplays, "PCIe replay", 8, INFINITY},
});

// Whether NVIDIA's catalogue blames the program, as for a bad address, or the code only follows another.
bool IsProgramsXid(int code);

// Whether the card is unfit until it is reset or repaired.
bool IsFatalXid(int code);

// "Xid 79 (fell off the bus)".
std::string DescribeXid(int code);

// Zero if the counter was not read.
double RiseOf(const Recorder& recorder, const std::string& device, const Quantity& counter);

// "cuda:0 had 2 uncorrected ECC errors". Empty if no counter of these devices moved.
std::string DescribeDeviceErrors(const Recorder& recorder, const std::vector<std::string>& devices);

}  // namespace regatta
