#include "core/formats/pattern.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <re2/re2.h>

#include <array>

#include "base/error.h"
#include "core/formats/text/amounts.h"
#include "core/formats/text/logged_values.h"
#include "core/metrics/definitions.h"
#include "core/metrics/units.h"
#include "core/metrics/values.h"

namespace regatta {
namespace {

// The unit that a line gives for the number in `part`: the word after it, a currency before it, or a label
// such as `TTFT (ms):` or `latency_ms=`. Empty if it gives none.
std::string UnitInText(std::string_view line, std::string_view part) {
  constexpr std::size_t kContext = 96;
  static const RE2 kAfter(
      R"(^(?:[kKMG] | thousand | [mb]illion | ?)(%|¢|(?:µ|μ)?[A-Za-z]+(?:(?:/| per )[A-Za-z]+)?)(?:$|[^\w=:/]))");
  static const RE2 kBefore(
      R"((?:[(\[]([^()\[\]]{1,24})[)\]]|_(ns|us|ms|sec|secs|seconds|kb|mb|gb|mib|gib)['"]?)[\s:=|]*$)");
  static const RE2 kCurrency(R"((\$|€|£) ?$)");
  const std::size_t start = part.data() - line.data();
  const std::string_view before = line.substr(start - std::min(start, kContext), std::min(start, kContext));
  std::string unit;
  if (RE2::PartialMatch(before, kCurrency, &unit)) return unit == "$" ? "USD" : unit;
  if (RE2::PartialMatch(line.substr(start + part.size(), kContext), kAfter, &unit) && IsUnit(unit))
    return unit;
  std::string ending;
  return RE2::PartialMatch(before, kBefore, &unit, &ending) && IsUnit(unit + ending) ? unit + ending : "";
}

// Whether the text's unit can be that of a metric which is known to be in `expected`.
bool Fits(const std::string& name, const std::string& in_text, const std::string& expected) {
  const UnitInfo unit = DescribeUnit(in_text);
  if (name == "throughput") return unit.base.ends_with("/s") || unit.base.starts_with("s/");
  return ConversionFactor(in_text, expected) || (expected == "s" && unit.base.starts_with("s/"));
}

class PatternParser final : public LogParser {
 public:
  explicit PatternParser(v1::MetricPattern pattern)
      : pattern_(std::move(pattern)), regex_(pattern_.regex(), RE2::Quiet) {
    static const RE2 kName("[a-z][a-z0-9_]{0,62}");
    if (!RE2::FullMatch(pattern_.name(), kName))
      throw Invalid("a metric's name takes small letters, digits and '_', unlike '{}'", pattern_.name());
    if (!pattern_.better().empty())
      pattern_.set_better(ToText(ParseBetter(pattern_.name(), pattern_.better())));
    if (!regex_.ok()) throw Invalid("bad pattern for {}: {}", pattern_.name(), regex_.error());
    if (regex_.NumberOfCapturingGroups() == 0)
      throw Invalid("the pattern for {} needs a group around the number, as in 'images/sec: ([0-9.]+)'",
                    pattern_.name());
  }

  void Read(std::string_view line, bool /*final*/) override {
    // A pattern for digits does not match `nan`, which would leave an older value standing. So it is tried on
    // a line where digits of the same length take the place of such words.
    static const RE2 kNotFinite(R"((?i)\b(nan|inf|infinity)\b)");
    std::string masked(line);
    std::string_view word;
    for (std::string_view rest = line; RE2::FindAndConsume(&rest, kNotFinite, &word);)
      masked.replace(word.data() - line.data(), word.size(), "1." + std::string(word.size() - 2, '1'));
    const auto [plain, disguised] =
        std::pair(LastMatch(line), masked == line ? std::nullopt : LastMatch(masked));
    if (disguised) {
      Take(line, line.substr(disguised->data() - masked.data(), disguised->size()));
    } else if (plain) {
      Take(line, *plain);
    }
  }

  void Finish(v1::Result& result) const override {
    const std::string& name = pattern_.name();
    if (!seen_)
      FlagMissing(result, name, fmt::format("never appeared: no line matches '{}'", pattern_.regex()));
    values_.Report(result);
    const std::optional<double> value = values_.Get(name);
    if (!value) return;
    const Amount amount = Interpret(*value, result);
    SetValue(result, name, amount.value, amount.unit);
    result.mutable_metrics()->at(name).set_better(pattern_.better());
  }

 private:
  // For a number whose line gives no unit that fits the metric.
  Amount InStatedUnit(double value, v1::Result& result) const {
    const std::string& name = pattern_.name();
    const std::string& stated = pattern_.unit();
    if (!unit_in_text_.empty() && !stated.empty())
      AddAssumption(result,
                    fmt::format("The output has '{}' beside {}, which was taken to be in {} as you stated.",
                                unit_in_text_, name, stated));
    // `12.3G` is 12.3 GiB if that unit was stated, and 12,300 MB if that one was.
    if (const UnitInfo unit = DescribeUnit(stated); !scale_letter_.empty() && unit.better) {
      if (absl::StartsWithIgnoreCase(stated, scale_letter_) &&
          (unit.factor != 1 || absl::ascii_isupper(stated[0])) && stated[0] != 'm') {
        value /= ScaleOf(scale_letter_).value_or(1);
      } else if (unit.base == "bytes") {
        value /= unit.factor;
      }
    }
    const std::string unit = stated.empty() ? UsualUnit(name, value) : stated;
    if (stated.empty() && unit == "s")
      AddAssumption(
          result,
          fmt::format("{0} was taken to be in seconds. If it is not, write --metric '{0}:UNIT=…'.", name));
    const std::optional<double> seconds = ConversionFactor(unit, "s");
    return seconds ? Amount{value * *seconds, "s"} : Amount{value, unit};
  }

  // The text's unit is believed over the pattern's, since a program may print `900 ms` and later `1.2 s`.
  Amount Interpret(double value, v1::Result& result) const {
    const std::string& name = pattern_.name();
    const std::string& stated = pattern_.unit();
    const MetricDefinition* definition = FindDefinition(name);
    const std::string usual = definition ? std::string(definition->unit) : UsualUnit(name, 0);
    const std::string& expected = stated.empty() ? usual : stated;
    const bool is_open = expected.empty() && definition == nullptr;
    if (unit_in_text_.empty() || !(is_open || Fits(name, unit_in_text_, expected))) {
      return InStatedUnit(value, result);
    }

    Amount amount{value, unit_in_text_};
    if (name == "throughput" && pattern_.better() != "lower" && DescribeUnit(stated).better != Better::kLower)
      amount = AsThroughput(amount);
    const UnitInfo unit = DescribeUnit(amount.unit);
    if (name != "throughput" && (unit.base == "s" || unit.base.starts_with("s/")))
      return {amount.value * unit.factor, "s"};
    const std::string target = stated.empty() && unit.base == "fraction" ? unit.base : expected;
    if (const std::optional<double> factor = ConversionFactor(amount.unit, target))
      return {amount.value * *factor, target};
    // The user may know that each `it` is an image.
    return stated.empty() ? amount : Amount{amount.value * unit.factor / DescribeUnit(stated).factor, stated};
  }

  std::optional<std::string_view> LastMatch(std::string_view line) const {
    std::optional<std::string_view> last;
    std::array<std::string_view, 2> found;
    for (std::size_t from = 0;
         from < line.size() && regex_.Match(line, from, line.size(), RE2::UNANCHORED, found.data(), 2);) {
      if (!found[1].empty()) last = found[1];
      from = std::max<std::size_t>(found[0].data() + found[0].size() - line.data(), from + 1);
    }
    return last;
  }

  void Take(std::string_view line, std::string_view part) {
    seen_ = true;
    static const RE2 kScaleLetter(R"(^[-+]?[\d.,]+([kKMG])(?:\W|$))", RE2::Latin1);
    const std::string_view before = line.substr(0, part.data() - line.data());
    scale_letter_.clear();
    RE2::PartialMatch(line.substr(before.size(), part.size() + 2), kScaleLetter, &scale_letter_);
    const bool follows_days = before.ends_with("day, ") || before.ends_with("days, ");
    if (const std::optional<double> seconds = follows_days ? std::nullopt : ParseClockTime(part)) {
      values_.Set(pattern_.name(), *seconds);
      unit_in_text_ = "s";
      return;
    }
    values_.Take(pattern_.name(), line, part);
    unit_in_text_ = UnitInText(line, part);
  }

  v1::MetricPattern pattern_;
  RE2 regex_;
  bool seen_ = false;
  LoggedValues values_;
  std::string unit_in_text_;
  std::string scale_letter_;  // Such as the `k` of `1.2k`. The value includes it already.
};

}  // namespace

std::unique_ptr<LogParser> MakePatternParser(const v1::MetricPattern& pattern) {
  return std::make_unique<PatternParser>(pattern);
}

}  // namespace regatta
