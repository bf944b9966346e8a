#include "core/plan/parameter.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <fmt/ranges.h>

#include <cmath>

#include "base/error.h"
#include "core/types/limits.h"

namespace regatta {
namespace {

constexpr double kLargestExactInteger = 0x1p53;

Error BadValue(const v1::Parameter& parameter, std::string_view text) {
  return Invalid("bad value '{}' for {}, which takes {}", text, parameter.name(), DescribeValues(parameter));
}

double ParseNumber(const v1::Parameter& parameter, std::string_view text) {
  double number = 0;
  if (!absl::SimpleAtod(text, &number) || !std::isfinite(number)) throw BadValue(parameter, text);
  if (text.size() > 1 && text[0] == '0' && absl::ascii_isdigit(text[1])) {
    throw Invalid(
        "bad value '{}' for {}: commas separate the values of a sweep, so write numbers without them "
        "and without leading zeros",
        text, parameter.name());
  }
  return number;
}

std::string Canonical(const v1::Parameter& parameter, double number) {
  // Twelve digits hide the rounding error that a range such as 0.1..0.3:0.1 gathers.
  const bool integer = parameter.type() == v1::Parameter::TYPE_INTEGER;
  const bool whole = number == std::floor(number) && std::abs(number) <= kLargestExactInteger;
  std::string text =
      whole ? std::to_string(static_cast<std::int64_t>(number)) : fmt::format("{:.12g}", number);
  if ((integer && !whole) || (parameter.has_minimum() && number < parameter.minimum()) ||
      (parameter.has_maximum() && number > parameter.maximum())) {
    throw BadValue(parameter, text);
  }
  return text;
}

// FIRST..LAST, FIRST..LAST:STEP or FIRST..LAST:xFACTOR.
std::vector<std::string> ExpandRange(const v1::Parameter& parameter, std::string_view text) {
  const std::pair<std::string_view, std::string_view> ends = absl::StrSplit(text, absl::MaxSplits("..", 1));
  auto [last_text, step_text] =
      std::pair<std::string_view, std::string_view>(absl::StrSplit(ends.second, absl::MaxSplits(':', 1)));
  const bool geometric = absl::ConsumePrefix(&step_text, "x") || absl::ConsumePrefix(&step_text, "X");
  double first = 0;
  double last = 0;
  double step = 1;
  const bool readable = absl::SimpleAtod(ends.first, &first) && absl::SimpleAtod(last_text, &last) &&
                        (step_text.empty() || absl::SimpleAtod(step_text, &step)) &&
                        !absl::StrContains(text, "...") && std::isfinite(first + last + step);
  if (!readable || first > last || (geometric ? step <= 1 || first <= 0 : step <= 0)) {
    throw Invalid("bad range '{}' for {}; a range rises, as in 1..4, 0..100:25 or 32..1024:x2", text,
                  parameter.name());
  }
  const double steps = geometric ? std::log(last / first) / std::log(step) : (last - first) / step;
  const double count = std::floor(steps + 1e-9) + 1;
  if (count > limits::kPointsPerJob) {
    throw Invalid("the range {}={} has {:.0f} points, and a job may have {}", parameter.name(), text, count,
                  limits::kPointsPerJob);
  }
  std::vector<std::string> values(static_cast<std::size_t>(count));
  for (int i = 0; std::string& value : values) {
    value = Canonical(parameter, std::min(last, geometric ? first * std::pow(step, i) : first + (step * i)));
    ++i;
  }
  return values;
}

}  // namespace

std::vector<std::string> ExpandValue(const v1::Parameter& parameter, std::string_view text) {
  if (text.size() > limits::kValueBytes) {
    throw Invalid("a value of {} may have {} bytes", parameter.name(), limits::kValueBytes);
  }
  text = absl::StripAsciiWhitespace(text);
  if (text.empty() || absl::StrContains(text, '\0')) throw BadValue(parameter, "");
  for (const std::string& choice : parameter.choices()) {
    if (absl::EqualsIgnoreCase(choice, text)) return {choice};
  }
  switch (parameter.type()) {
    case v1::Parameter::TYPE_CHOICE:
      throw BadValue(parameter, text);
    case v1::Parameter::TYPE_INTEGER:
    case v1::Parameter::TYPE_NUMBER:
      if (absl::StrContains(text, "..")) return ExpandRange(parameter, text);
      return {Canonical(parameter, ParseNumber(parameter, text))};
    default:
      return {std::string(text)};
  }
}

std::string DescribeValues(const v1::Parameter& parameter) {
  std::vector<std::string> forms;
  switch (parameter.type()) {
    case v1::Parameter::TYPE_CHOICE:
      break;
    case v1::Parameter::TYPE_INTEGER:
    case v1::Parameter::TYPE_NUMBER:
      forms.emplace_back(parameter.type() == v1::Parameter::TYPE_INTEGER ? "a whole number" : "a number");
      if (parameter.has_minimum()) forms.back() += fmt::format(" from {}", parameter.minimum());
      if (parameter.has_maximum()) forms.back() += fmt::format(" up to {}", parameter.maximum());
      break;
    case v1::Parameter::TYPE_PATH:
      forms.emplace_back("a path on the agent");
      break;
    default:
      forms.emplace_back("text");
  }
  forms.insert(forms.end(), parameter.choices().begin(), parameter.choices().end());
  if (forms.size() < 2) return fmt::to_string(fmt::join(forms, ""));
  return fmt::format("{} or {}", fmt::join(forms.begin(), forms.end() - 1, ", "), forms.back());
}

}  // namespace regatta
