#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// How workloads describe themselves. workload.proto says what each field means.
namespace regatta::runner {

struct Parameter {
  enum class Type : std::uint8_t { kInteger, kNumber, kChoice, kText, kPath };

  std::string name;
  Type type = Type::kText;
  std::string description;
  std::optional<std::string> default_value;
  std::vector<std::string> choices;
  std::optional<double> minimum;
  std::optional<double> maximum;
};

struct MetricInfo {
  std::string name;
  std::string unit;
  std::string description;
  bool per_epoch = false;
  std::string needs;
};

struct Description {
  std::string name;
  std::string summary;
  std::vector<Parameter> parameters;
  std::vector<MetricInfo> metrics;
};

}  // namespace regatta::runner
