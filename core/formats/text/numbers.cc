#include "core/formats/text/numbers.h"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <re2/re2.h>

#include <cmath>

#include "base/error.h"
#include "base/plain_spaces.h"

namespace regatta {
namespace {

// Absent if it is no number with this mark.
std::optional<std::string> Read(std::string_view text, DecimalMark mark) {
  static const RE2 kWithPoint(R"([-+]?(([1-9]\d{0,2}([,' ]\d{3})+|\d+)(\.\d*)?|\.\d+)([eE][-+]?\d+)?)");
  std::string spelling = absl::StrReplaceAll(WithPlainSpaces(text), {{"\u2019", "'"}, {"\u2212", "-"}});
  if (mark == DecimalMark::kComma) spelling = absl::StrReplaceAll(spelling, {{",", "."}, {".", ","}});
  if (!RE2::FullMatch(spelling, kWithPoint)) return std::nullopt;
  return absl::StrReplaceAll(spelling, {{",", ""}, {"'", ""}, {" ", ""}});
}

}  // namespace

DecimalMark MarkShownBy(std::string_view text) {
  const bool with_point = Read(text, DecimalMark::kPoint).has_value();
  if (with_point == Read(text, DecimalMark::kComma).has_value()) return DecimalMark::kUnknown;
  return with_point ? DecimalMark::kPoint : DecimalMark::kComma;
}

std::optional<std::string> PlainNumber(std::string_view text, DecimalMark mark) {
  const std::optional<std::string> with_point = Read(text, DecimalMark::kPoint);
  const std::optional<std::string> with_comma = Read(text, DecimalMark::kComma);
  if (!with_point || !with_comma || with_point == with_comma) return with_point ? with_point : with_comma;
  if (mark == DecimalMark::kUnknown) {
    throw Invalid(
        "'{}' could be {} or {}; write it without a thousands separator, or with another number of decimals",
        text, *with_point, *with_comma);
  }
  return mark == DecimalMark::kPoint ? with_point : with_comma;
}

double ParseNumber(std::string_view text, DecimalMark mark) {
  double number = 0;
  if (!absl::SimpleAtod(PlainNumber(text, mark).value_or(""), &number) || !std::isfinite(number))
    throw Invalid("'{}' is not a number", text);
  return number;
}

double ParseTypedNumber(std::string_view text) {
  return ParseNumber(text, absl::StrContains(text, ',') ? DecimalMark::kUnknown : DecimalMark::kPoint);
}

std::string_view StripDollars(std::string_view text) {
  static const RE2 kPrice(
      R"((?i)(?:US\$|\$|USD)?[\s\x{a0}]*(.*?)[\s\x{a0}]*(?:\$|USD)?(?:\s*(?:/|per )\s*h(?:r|our)?)?)");
  std::string_view amount = text;
  RE2::FullMatch(text, kPrice, &amount);
  return amount;
}

}  // namespace regatta
