#include "core/plan/stopping.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/durations.h"
#include "base/error.h"
#include "base/suggest.h"
#include "core/types/limits.h"

namespace regatta {
namespace {

std::optional<double> ParseNumberOrPercentage(std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  const bool percent = absl::ConsumeSuffix(&text, "%");
  // The exponent moves the point exactly. Dividing would turn 88.1% into a number just beside 0.881.
  double number = 0;
  if (!absl::SimpleAtod(fmt::format("{}{}", absl::StripAsciiWhitespace(text), percent ? "e-2" : ""),
                        &number) ||
      !std::isfinite(number)) {
    return std::nullopt;
  }
  return number;
}

bool IsComparison(std::string_view text) {
  return text == ">=" || text == ">" || text == "<=" || text == "<";
}

void CheckTarget(const v1::Task& task, const v1::Workload& workload) {
  const v1::Target& target = task.stopping().until();
  if (!IsComparison(target.comparison()) || !std::isfinite(target.value())) {
    throw Invalid("bad target '{}'", FormatTarget(target));
  }
  const auto metric = std::ranges::find(workload.metrics(), target.metric(), &v1::MetricInfo::name);
  if (metric == workload.metrics().end() || !metric->per_epoch()) {
    std::vector<std::string> names;
    for (const v1::MetricInfo& each : workload.metrics()) {
      if (each.per_epoch()) names.push_back(each.name());
    }
    if (names.empty()) throw Invalid("{} does not train, so it cannot run until a target", workload.name());
    throw Invalid("{} cannot run until '{}'; {}", workload.name(), target.metric(),
                  Suggest(target.metric(), names));
  }
  if (metric->unit() == "fraction" && (target.value() < 0 || target.value() > 1)) {
    throw Invalid("{} is a fraction of 1, so '{}' is never met; write it as 0.88 or 88%", target.metric(),
                  FormatTarget(target));
  }
  const auto needed = std::ranges::find(workload.parameters(), metric->needs(), &v1::Parameter::name);
  if (needed == workload.parameters().end()) return;
  const auto given = task.params().find(needed->name());
  if (given == task.params().end() || given->second == needed->default_value()) {
    throw Invalid("{} has no {} unless you set {}=…", workload.name(), target.metric(), needed->name());
  }
}

}  // namespace

v1::Target ParseTarget(std::string_view text) {
  const std::size_t start = std::min(text.find_first_of("<>="), text.size());
  const std::size_t end = std::min(text.find_first_not_of("<>=", start), text.size());
  v1::Target target;
  target.set_metric(absl::AsciiStrToLower(absl::StripAsciiWhitespace(text.substr(0, start))));
  target.set_comparison(text.substr(start, end - start));
  const std::optional<double> value = ParseNumberOrPercentage(text.substr(end));
  if (target.metric().empty() || !IsComparison(target.comparison()) || !value) {
    throw Invalid("bad target '{}'; write it like 'val_accuracy>=0.88', with quotes in a shell", text);
  }
  target.set_value(*value);
  return target;
}

std::string FormatTarget(const v1::Target& target) {
  return fmt::format("{}{}{}", target.metric(), target.comparison(), target.value());
}

Params PointParams(const v1::Task& task) {
  Params point = task.params();
  if (task.stopping().has_until()) point["until"] = FormatTarget(task.stopping().until());
  return point;
}

bool IsShare(double share) { return share > 0 && share < 1; }

void CheckDuration(std::string_view name, const google::protobuf::Duration& duration) {
  const Seconds seconds(static_cast<double>(duration.seconds()) + (duration.nanos() * 1e-9));
  if (seconds <= Seconds::zero() || seconds > kLongestDuration) {
    throw Invalid("the {} must be above zero and at most {}", name, FormatDuration(kLongestDuration));
  }
}

double ParseShare(std::string_view name, std::string_view text) {
  const std::optional<double> share = ParseNumberOrPercentage(text);
  if (!share || !IsShare(*share)) throw Invalid("bad {} '{}'; write it like 1% or 0.01", name, text);
  return *share;
}

bool SaysWhenToStop(const v1::Stopping& stopping) {
  return stopping.has_duration() || stopping.has_precision() || stopping.has_until();
}

void CheckStopping(const v1::Task& task, const v1::Workload& workload) {
  const v1::Stopping& stopping = task.stopping();
  if (stopping.has_duration()) CheckDuration("duration", stopping.duration());
  if (stopping.has_timeout()) CheckDuration("timeout", stopping.timeout());
  if (stopping.has_precision() && !IsShare(stopping.precision())) {
    throw Invalid("the precision must lie between 0 and 1");
  }
  if (stopping.has_until()) CheckTarget(task, workload);
}

std::chrono::nanoseconds Timeout(const v1::Stopping& stopping) {
  return stopping.has_timeout() ? FromProto(stopping.timeout())
                                : FromProto(stopping.duration()) + std::chrono::hours(1);
}

}  // namespace regatta
