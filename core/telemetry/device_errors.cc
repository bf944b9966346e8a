#include "core/telemetry/device_errors.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/metrics/quantity.h"

namespace regatta {
namespace {

struct Xid {
  int code;
  const char* meaning;
  bool is_fatal;
};

// From https://docs.nvidia.com/deploy/xid-errors/, with the verdicts of DCGM.
constexpr auto kXids = std::to_array<Xid>({{48, "double-bit ECC error", true},
                                           {62, "microcontroller halted", true},
                                           {63, "row remapped", false},
                                           {64, "row remapping failed", true},
                                           {74, "NVLink error", true},
                                           {79, "fell off the bus", true},
                                           {92, "many single-bit errors", false},
                                           {94, "contained memory error", false},
                                           {95, "uncontained memory error", true},
                                           {109, "context switch timed out", true},
                                           {119, "firmware timed out", true},
                                           {120, "firmware error", true},
                                           {140, "unrecovered ECC error", true},
                                           {143, "failed to start", true}});

}  // namespace

bool IsProgramsXid(int code) { return std::ranges::count(std::array{13, 31, 43, 45, 154}, code) > 0; }

bool IsFatalXid(int code) {
  return std::ranges::any_of(kXids, [&](const Xid& each) { return each.code == code && each.is_fatal; });
}

std::string DescribeXid(int code) {
  for (const Xid& each : kXids) {
    if (each.code == code) return fmt::format("Xid {} ({})", code, each.meaning);
  }
  return fmt::format("Xid {}", code);
}

double RiseOf(const Recorder& recorder, const std::string& device, const Quantity& counter) {
  return recorder.Peak(device, counter).value_or(0) - recorder.First(device, counter).value_or(0);
}

std::string DescribeDeviceErrors(const Recorder& recorder, const std::vector<std::string>& devices) {
  std::vector<std::string> sentences;
  for (const std::string& device : devices) {
    std::vector<std::string> errors;
    for (const ErrorCounter& counter : kErrorCounters) {
      if (const double rise = RiseOf(recorder, device, counter.quantity); rise > 0)
        errors.push_back(Count(static_cast<std::size_t>(rise), counter.noun));
    }
    if (RiseOf(recorder, device, quantity::kXidEvents) > 0)
      errors.push_back(DescribeXid(static_cast<int>(recorder.Last(device, quantity::kXid).value_or(0))));
    if (!errors.empty()) sentences.push_back(fmt::format("{} had {}", device, fmt::join(errors, ", ")));
  }
  return fmt::to_string(fmt::join(sentences, "; "));
}

}  // namespace regatta
