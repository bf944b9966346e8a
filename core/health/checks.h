#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "regatta/v1/health.pb.h"

namespace regatta {

using HealthCheck = v1::DeviceHealth::Check;

// What could not be checked is worse than a warning, since it may hide a failure.
namespace health {
inline constexpr const char* kPass = "pass";
inline constexpr const char* kWarn = "warn";
inline constexpr const char* kUnknown = "unknown";
inline constexpr const char* kFail = "fail";
}  // namespace health

bool IsWorseVerdict(std::string_view verdict, std::string_view than);

// Whether a health command should exit with 0.
bool IsAcceptableVerdict(std::string_view verdict, bool allow_unknown);

// Also updates the device's verdict. A check that passes keeps no remedy.
HealthCheck& AddCheck(v1::DeviceHealth& device, std::string_view name, std::string_view verdict,
                      std::string_view evidence, std::string_view remedy);

std::optional<double> HealthValue(const v1::DeviceHealth& device, std::string_view name);

bool WasMeasured(const v1::DeviceHealth& device);

// The checks that have the report's own verdict, as in "cuda:3 fp16: 91 TFLOP/s, 36% of …". It lists only a
// few.
std::string SummarizeHealth(const v1::HealthReport& report);

// A number that is held against an expected one. More is always better.
struct ComparedValue {
  enum class Kind : std::uint8_t { kProduct, kBandwidth, kLink, kSize, kCount };

  const char* name;
  const char* unit;
  Kind kind;
  const char* remedy;
};

std::span<const ComparedValue> ComparedValues();

}  // namespace regatta
