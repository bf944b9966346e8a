#include "core/compare/bound.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <re2/re2.h>

#include <cmath>

#include "base/error.h"
#include "core/metrics/units.h"
#include "core/plan/stopping.h"

namespace regatta {

Bound::Bound(std::string_view text) {
  // The number may be in scientific notation. A `%` stays with it, and is read as a share.
  static const RE2 kWithUnit(R"((.*[<>=]\s*[-+]?[0-9.]+(?:[eE][-+]?[0-9]+)?)\s*([\pL].*))");
  std::string bare = absl::StrReplaceAll(absl::StripAsciiWhitespace(text), {{"$", ""}});
  if (std::string head; RE2::FullMatch(bare, kWithUnit, &head, &unit_)) bare = head;
  is_percentage_ = bare.ends_with('%');
  try {
    target_ = ParseTarget(bare);
  } catch (const Error&) {
    throw Invalid("bad bound '{}'; write it like 'latency_p99<130ms', with quotes in a shell", text);
  }
  if (unit_ == "m") unit_ = "min";
}

bool Bound::Admits(const Metrics& metrics) const {
  const auto found = metrics.find(metric());
  if (found == metrics.end()) return false;
  const double value = found->second.value();
  const double limit = LimitIn(found->second.unit());
  // Converting a unit may round the last digit.
  if (std::abs(value - limit) <= 1e-12 * std::abs(limit)) return target_.comparison().ends_with('=');
  return target_.comparison().starts_with('>') == (value > limit);
}

double Bound::LimitIn(const std::string& unit) const {
  if (is_percentage_) return target_.value() * ConversionFactor("fraction", unit).value_or(1);
  if (unit_.empty()) return target_.value();
  // A size is in bytes in any letter case, so 16Gb is not gigabits. A rate such as Gb/s is.
  const bool is_size = DescribeUnit(unit).base == "bytes" && unit_ != "B";
  const std::optional<double> factor = ConversionFactor(is_size ? absl::AsciiStrToLower(unit_) : unit_, unit);
  if (!factor) throw Invalid("{} is in '{}', so its bound cannot be in '{}'", metric(), unit, unit_);
  return target_.value() * *factor;
}

}  // namespace regatta
