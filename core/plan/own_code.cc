#include "core/plan/own_code.h"

#include <absl/strings/match.h>

#include <algorithm>

#include "core/plan/command.h"
#include "core/types/params.h"

namespace regatta {
namespace {

constexpr const char* kBlas = "blas";

bool IsOwnCode(std::string_view workload) {
  return absl::EqualsIgnoreCase(workload, kCommand) || absl::EqualsIgnoreCase(workload, kModel);
}

// The runner takes any other value for the name of a library that it knows.
bool IsPath(std::string_view blas) { return absl::StrContains(blas, '/'); }

bool NamesLibrary(const google::protobuf::RepeatedPtrField<v1::Axis>& axes) {
  return std::ranges::any_of(axes, [](const v1::Axis& axis) {
    return absl::EqualsIgnoreCase(axis.name(), kBlas) && std::ranges::any_of(axis.values(), IsPath);
  });
}

}  // namespace

bool RunsOwnCode(const v1::Benchmark& benchmark) {
  return IsOwnCode(benchmark.workload()) || benchmark.has_command() || benchmark.sides().a().has_command() ||
         benchmark.sides().b().has_command() || NamesLibrary(benchmark.sweep()) ||
         NamesLibrary(benchmark.sides().a().params()) || NamesLibrary(benchmark.sides().b().params());
}

bool RunsOwnCode(const v1::Task& task) {
  return IsOwnCode(task.workload()) || task.has_command() || task.contest().a().has_command() ||
         IsPath(Lookup(task.params(), kBlas));
}

}  // namespace regatta
