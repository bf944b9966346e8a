#include "core/metrics/units.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <map>

#include "core/metrics/values.h"

namespace regatta {
namespace {

struct Spellings {
  std::string_view words;  // Separated by spaces.
  std::string_view base;
  double factor = 1;
};

// A word is looked up as it was typed, and then in lower case. So only those whose case matters have
// capitals.
constexpr auto kSpellings = std::to_array<Spellings>({
    {"ns nsec nanosecond nanoseconds", "s", 1e-9},
    {"us µs μs usec microsecond microseconds", "s", 1e-6},
    {"ms msec millisecond milliseconds", "s", 1e-3},
    {"s sec secs second seconds", "s"},
    {"min mins minute minutes", "s", 60},
    {"h hr hrs hour hours", "s", 3600},
    {"day days", "s", 86400},
    {"B byte bytes", "bytes"},
    {"kb kbyte kbytes", "bytes", 1e3},
    {"mb mbyte mbytes", "bytes", 1e6},
    {"gb gbyte gbytes", "bytes", 1e9},
    {"tb", "bytes", 1e12},
    {"kib", "bytes", 0x1p10},
    {"mib", "bytes", 0x1p20},
    {"gib", "bytes", 0x1p30},
    {"tib", "bytes", 0x1p40},
    {"Kb kbit kbits", "bytes", 1e3 / 8},
    {"Mb mbit mbits", "bytes", 1e6 / 8},
    {"Gb gbit gbits", "bytes", 1e9 / 8},
    {"mw", "W", 1e-3},
    {"w watt watts", "W"},
    {"kw", "W", 1e3},
    {"MW", "W", 1e6},
    {"mj", "J", 1e-3},
    {"j joule joules", "J"},
    {"kj", "J", 1e3},
    {"MJ", "J", 1e6},
    {"wh", "J", 3600},
    {"kwh", "J", 3.6e6},
    {"usd $", "USD"},
    {"¢ cent cents", "USD", 0.01},
    {"% percent", "fraction", 0.01},
    {"flop flops", "GFLOP", 1e-9},
    {"kflop kflops", "GFLOP", 1e-6},
    {"mflop mflops", "GFLOP", 1e-3},
    {"gflop gflops", "GFLOP"},
    {"tflop tflops", "GFLOP", 1e3},
    {"pflop pflops", "GFLOP", 1e6},
    {"gop gops", "GOP"},
    {"top tops", "GOP", 1e3},
    {"pop pops", "GOP", 1e6},
    {"im img imgs image images", "images"},
    {"it its iter iters iteration iterations", "iterations"},
    {"tok toks token tokens", "tokens"},
    {"ktok ktokens", "tokens", 1e3},
    {"Mtok Mtokens", "tokens", 1e6},
    {"req reqs request requests", "requests"},
    {"sample samples", "samples"},
    {"step steps", "steps"},
    {"batch batches", "batches"},
    {"item items", "items"},
    {"word words", "words"},
    {"epoch epochs", "epochs"},
});

// Whether less of it is better, and more for each unit of it is better.
bool IsSpent(const UnitInfo& unit) {
  return unit.base == "s" || unit.base == "USD" || unit.base == "W" || unit.base == "J";
}

UnitInfo DescribeWord(std::string_view word) {
  static const auto kByWord = [] {
    std::map<std::string, const Spellings*, std::less<>> by_word;
    for (const Spellings& each : kSpellings) {
      for (const std::string_view spelling : absl::StrSplit(each.words, ' '))
        by_word.emplace(spelling, &each);
    }
    return by_word;
  }();
  word = absl::StripAsciiWhitespace(word);
  auto found = kByWord.find(word);
  if (found == kByWord.end()) found = kByWord.find(absl::AsciiStrToLower(word));
  if (found == kByWord.end()) return {.base = std::string(word)};
  UnitInfo unit{.base = std::string(found->second->base), .factor = found->second->factor};
  if (IsSpent(unit) || unit.base == "bytes") unit.better = Better::kLower;
  return unit;
}

UnitInfo Divide(const UnitInfo& top, const UnitInfo& bottom) {
  UnitInfo ratio{
      .base = top.base + "/" + bottom.base, .factor = top.factor / bottom.factor, .better = top.better};
  if (top.base == bottom.base) {
    ratio.better = std::nullopt;
  } else if (IsSpent(bottom) && !IsSpent(top)) {
    ratio.better = Better::kHigher;
  }
  // The unit of the built-in bandwidth workloads.
  if (ratio.base == "bytes/s") ratio = {.base = "GB/s", .factor = ratio.factor / 1e9, .better = ratio.better};
  return ratio;
}

}  // namespace

UnitInfo DescribeUnit(std::string_view unit) {
  constexpr std::size_t kLongestUnit = 64;
  static const RE2 kPerPrice("(.+) per USD/h");
  static const RE2 kRatio("(.+)(?:/| per )(.+)");
  static const RE2 kBitRate("([kKMG])bps");
  static const RE2 kRateInOneWord("(?i)([kmgtp]?flop|[gtp]op)s");
  if (unit.size() > kLongestUnit) return {.base = std::string(unit)};
  unit = absl::StripAsciiWhitespace(unit);
  std::string_view top;
  std::string_view bottom;
  if (RE2::FullMatch(unit, kPerPrice, &top)) {
    const UnitInfo rate = DescribeUnit(top);
    return {.base = rate.base + " per USD/h", .factor = rate.factor, .better = Better::kHigher};
  }
  if (RE2::FullMatch(unit, kRatio, &top, &bottom))
    return Divide(top.find('/') == std::string_view::npos ? DescribeWord(top) : DescribeUnit(top),
                  DescribeWord(bottom));
  if (RE2::FullMatch(unit, kBitRate, &top))
    return Divide(DescribeWord(std::string(top) + "bit"), DescribeWord("s"));
  if (RE2::FullMatch(unit, kRateInOneWord, &top)) return Divide(DescribeWord(top), DescribeWord("s"));
  return DescribeWord(unit);
}

std::optional<double> ConversionFactor(std::string_view from, std::string_view to) {
  if (from == to) return 1;
  const UnitInfo source = DescribeUnit(from);
  const UnitInfo target = DescribeUnit(to);
  return source.base == target.base ? std::optional(source.factor / target.factor) : std::nullopt;
}

std::optional<v1::Metric> Convert(const v1::Metric& metric, std::string_view unit) {
  const std::optional<double> factor = ConversionFactor(metric.unit(), unit);
  return factor ? std::optional(Scale(metric, *factor, unit)) : std::nullopt;
}

}  // namespace regatta
