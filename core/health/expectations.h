#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/health/checks.h"
#include "regatta/v1/health.pb.h"

namespace regatta {

// What a machine is held against. Any of it may be empty.
struct HealthReferences {
  v1::ExpectedHardware file;
  v1::ExpectedHardware accepted;
  std::vector<v1::HealthReport> peers;  // The machine's own report is not among them.
  std::string instance;
};

struct Expectation {
  double value = 0;
  // Shares of the value.
  double warn_below = 0;
  double fail_below = 0;
  std::string source;       // As in health.proto.
  std::string description;  // Such as "the accepted run".
};

// From the first that has one of: the file, the accepted run, alike devices, and the data sheet. Alike
// devices count only if there are two, and if they would not themselves fail against the data sheet. Alike
// devices may share a fault, so a value that passes against them is also held against the data sheet and the
// machine's fastest card. `device` is one of the report's.
std::optional<Expectation> FindExpectation(const ComparedValue& compared, const v1::DeviceHealth& device,
                                           const v1::HealthReport& report,
                                           const HealthReferences& references);

}  // namespace regatta
