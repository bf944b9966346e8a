#include "core/plan/health_plan.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>

#include "base/error.h"
#include "core/types/params.h"
#include "core/types/workload_names.h"

namespace regatta {

bool AsksToDrain(const v1::Benchmark& benchmark) {
  const auto is_word = [](std::string_view text, std::string_view word) {
    return absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(text), word);
  };
  return is_word(benchmark.workload(), kHealth) &&
         std::ranges::any_of(benchmark.sweep(), [&](const v1::Axis& axis) {
           return is_word(axis.name(), "drain") &&
                  !std::ranges::all_of(axis.values(),
                                       [&](const std::string& value) { return is_word(value, "no"); });
         });
}

void CheckHealthTask(const v1::Benchmark& benchmark, const v1::Task& task) {
  if (task.workload() != kHealth) {
    if (benchmark.has_expected()) throw Invalid("--expect goes with the workload health");
    return;
  }
  if (benchmark.has_sides() || benchmark.profile() || benchmark.stopping().has_precision())
    throw Invalid("a health check has no sides, no profile and no precision");
  if (Lookup(task.params(), "level") == "burn-in" && !benchmark.stopping().has_duration())
    throw Invalid("the level burn-in needs a --duration, such as 1h");
}

}  // namespace regatta
