#include "core/plan/newer_choices.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>

#include "core/types/params.h"
#include "core/types/workload_names.h"

namespace regatta {
namespace {

struct NewerChoice {
  std::string_view workload;  // Empty for each that has the parameter.
  std::string_view parameter;
  std::string_view value;
};

constexpr auto kNewerChoices = std::to_array<NewerChoice>({{"", "mode", "compiled"},
                                                           {"gemm", "dtype", "fp8"},
                                                           {"gemm", "dtype", "int8"},
                                                           {"bandwidth", "op", "read"}});

constexpr std::array<std::string_view, 3> kNewerWorkloads = {kHealth, "llm-infer", "llm-train"};
constexpr std::array<std::string_view, 3> kNewerModelParameters = {"batch", "hub", "length"};
constexpr std::array<std::string_view, 3> kWorkloadsWithALoad = {kModel, "resnet50-infer",
                                                                 "transformer-infer"};
constexpr std::array<std::string_view, 4> kLoadParameters = {"rate", kWithin, "requests", "max_wait"};

bool Declares(const v1::Workload& workload, std::string_view name) {
  return std::ranges::count(workload.parameters(), name, &v1::Parameter::name) > 0;
}

// Declares each parameter that the benchmark sets and `is_newer` accepts, as any text.
void DeclareAsText(const v1::Benchmark& benchmark, const std::function<bool(std::string_view)>& is_newer,
                   v1::Workload& workload) {
  for (const auto* axes :
       {&benchmark.sweep(), &benchmark.sides().a().params(), &benchmark.sides().b().params()}) {
    for (const v1::Axis& axis : *axes) {
      const std::string name = absl::AsciiStrToLower(axis.name());
      if (!is_newer(name) || Declares(workload, name)) continue;
      v1::Parameter& parameter = *workload.add_parameters();
      parameter.set_name(name);
      parameter.set_type(v1::Parameter::TYPE_TEXT);
    }
  }
}

bool IsNewerParameter(std::string_view workload, std::string_view name) {
  return (workload == kModel && std::ranges::count(kNewerModelParameters, name) > 0) ||
         (std::ranges::count(kWorkloadsWithALoad, workload) > 0 &&
          std::ranges::count(kLoadParameters, name) > 0);
}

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
  DeclareAsText(
      benchmark, [&](std::string_view name) { return IsNewerParameter(workload.name(), name); }, workload);
  return workload;
}

bool IsNewerWorkload(std::string_view name) {
  return std::ranges::count(kNewerWorkloads, absl::AsciiStrToLower(name)) > 0;
}

v1::Workload UndeclaredWorkload(const v1::Benchmark& benchmark) {
  v1::Workload workload;
  workload.set_name(absl::AsciiStrToLower(benchmark.workload()));
  DeclareAsText(
      benchmark, [](std::string_view name) { return name != "device" && name != "runtime"; }, workload);
  return workload;
}

std::string UndeclaredChoice(const v1::Workload& workload, const v1::Task& task) {
  for (const auto& [name, value] : task.params()) {
    if (IsNewerParameter(workload.name(), name) && !Declares(workload, name))
      return fmt::format("{}={}", name, value);
  }
  for (const v1::Parameter& parameter : workload.parameters()) {
    const std::string value = Lookup(task.params(), parameter.name());
    if (!value.empty() && LacksChoice(parameter, value)) return fmt::format("{}={}", parameter.name(), value);
  }
  return "";
}

}  // namespace regatta
