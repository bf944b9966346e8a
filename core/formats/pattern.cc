#include "core/formats/pattern.h"

#include <absl/strings/ascii.h>
#include <re2/re2.h>

#include <array>

#include "base/error.h"
#include "core/formats/text/logged_values.h"
#include "core/metrics/units.h"
#include "core/metrics/values.h"

namespace regatta {
namespace {

// In seconds. Absent if it is no unit of time.
std::optional<double> TimeUnit(std::string_view word) { return ConversionFactor(word, "s"); }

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
    const std::string unit = pattern_.unit().empty() ? UsualUnit(name, *value) : pattern_.unit();
    if (const std::optional<double> seconds = TimeUnit(unit)) {
      SetValue(result, name, *value * (pattern_.unit().empty() ? TimeUnit(suffix_).value_or(1) : *seconds),
               "s");
    } else if (suffix_ == "%" && (unit == "fraction" || UsualUnit(name, 0) == "fraction")) {
      SetValue(result, name, *value / 100, "fraction");
    } else if (name == "throughput" && (suffix_ == "it/s" || (suffix_ == "s/it" && *value > 0))) {
      SetValue(result, name, suffix_ == "it/s" ? *value : 1 / *value,
               pattern_.unit().empty() ? "it/s" : unit);
    } else {
      SetValue(result, name, *value, unit);
    }
    result.mutable_metrics()->at(name).set_better(pattern_.better());
  }

 private:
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
    static const RE2 kSuffix(R"(^ ?(%|[a-zµ/]+))");
    seen_ = true;
    values_.Take(pattern_.name(), line, part);
    if (!RE2::PartialMatch(line.substr(part.data() + part.size() - line.data()), kSuffix, &suffix_))
      suffix_.clear();
  }

  v1::MetricPattern pattern_;
  RE2 regex_;
  bool seen_ = false;
  LoggedValues values_;
  std::string suffix_;  // The word after the number.
};

}  // namespace

std::unique_ptr<LogParser> MakePatternParser(const v1::MetricPattern& pattern) {
  return std::make_unique<PatternParser>(pattern);
}

}  // namespace regatta
