#include "core/plan/newer_choices.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/types/params.h"

namespace regatta {
namespace {

struct NewerChoice {
  std::string_view workload;  // Empty for each that has the parameter.
  std::string_view parameter;
  std::string_view value;
};

constexpr auto kNewerChoices = std::to_array<NewerChoice>(
    {{"", "mode", "compiled"}, {"gemm", "dtype", "fp8"}, {"gemm", "dtype", "int8"}});

bool AsksFor(const google::protobuf::RepeatedPtrField<v1::Axis>& axes, const NewerChoice& choice) {
  const auto is_it = [&](const std::string& value) {
    return absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(value), choice.value);
  };
  return std::ranges::any_of(axes, [&](const v1::Axis& axis) {
    return absl::EqualsIgnoreCase(axis.name(), choice.parameter) && std::ranges::any_of(axis.values(), is_it);
  });
}

bool LacksChoice(const v1::Parameter& parameter, std::string_view value) {
  return parameter.type() == v1::Parameter::TYPE_CHOICE &&
         std::ranges::count(parameter.choices(), value) == 0;
}

}  // namespace

v1::Workload WithNewerChoices(v1::Workload workload, const v1::Benchmark& benchmark) {
  for (const NewerChoice& choice : kNewerChoices) {
    const bool asked = AsksFor(benchmark.sweep(), choice) ||
                       AsksFor(benchmark.sides().a().params(), choice) ||
                       AsksFor(benchmark.sides().b().params(), choice);
    if (!asked || (!choice.workload.empty() && choice.workload != workload.name())) continue;
    for (v1::Parameter& parameter : *workload.mutable_parameters()) {
      if (parameter.name() == choice.parameter && LacksChoice(parameter, choice.value))
        parameter.add_choices(choice.value);
    }
  }
  return workload;
}

std::string UndeclaredChoice(const v1::Workload& workload, const v1::Task& task) {
  for (const v1::Parameter& parameter : workload.parameters()) {
    const std::string value = Lookup(task.params(), parameter.name());
    if (!value.empty() && LacksChoice(parameter, value)) return fmt::format("{}={}", parameter.name(), value);
  }
  return "";
}

}  // namespace regatta
