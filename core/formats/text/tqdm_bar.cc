#include "core/formats/text/tqdm_bar.h"

#include <absl/strings/numbers.h>
#include <re2/re2.h>

#include <cmath>

#include "core/formats/text/amounts.h"

namespace regatta {
namespace {

struct Fields {
  std::string_view done;
  std::string_view total;
  std::string_view elapsed;
  std::string_view rate;
  std::string_view unit;
};

// With `unit_scale`, tqdm prints 1500 as `1.50k`. Any other last letter is ignored.
double ScaledNumber(std::string_view text) {
  const bool has_letter = text.back() > '9';
  double number = 0;
  if (!absl::SimpleAtod(text.substr(0, text.size() - (has_letter ? 1 : 0)), &number)) return 0;
  return number * ScaleOf(text.substr(text.size() - 1)).value_or(1);
}

std::optional<TqdmBar> ReadBar(const Fields& fields, bool has_coarse_rate) {
  constexpr double kLargestCount = 1e18;
  const double done = ScaledNumber(fields.done);
  const double total = ScaledNumber(fields.total);
  const double elapsed = ParseClockTime(fields.elapsed)
                             .value_or(fields.elapsed.ends_with('s') ? ScaledNumber(fields.elapsed) : 0);
  Amount rate = AsThroughput({ScaledNumber(fields.rate), std::string(fields.unit)});
  // Ultralytics prints a rate with one decimal, so for a slow one the time says more.
  if (has_coarse_rate && rate.value < 10 && elapsed > 0) rate.value = done / elapsed;
  if (rate.value <= 0 || !std::isfinite(rate.value + elapsed) || total < 1 || done + total > kLargestCount)
    return std::nullopt;
  return TqdmBar{.done = std::llround(done),
                 .total = std::llround(total),
                 .rate = rate.value,
                 .unit = rate.unit,
                 .elapsed = elapsed};
}

}  // namespace

std::optional<TqdmBar> TqdmBar::Find(std::string_view line) {
  static const std::string kCounts = R"((?:^|[^\w.])(\d{1,12}(?:\.\d+)?[kMG]?)/(\d{1,12}(?:\.\d+)?[kMG]?) )";
  static const RE2 kBar(
      kCounts + R"(\[([\d:]+)<[\d:]+, +(\d{1,15}(?:\.\d+)?[kMG]?) ?(s/\w{1,20}|[A-Za-z]{1,20}/s)[\],])");
  static const RE2 kUltralytics(kCounts + R"((\d{1,15}\.\d+[KMG]?)(s/it|it/s) (\d[\d:.]*s?))");
  if (line.find('/') == std::string_view::npos) return std::nullopt;  // Most lines, and much quicker.
  std::optional<TqdmBar> last;
  Fields bar;
  for (std::string_view rest = line;
       RE2::FindAndConsume(&rest, kBar, &bar.done, &bar.total, &bar.elapsed, &bar.rate, &bar.unit);) {
    if (const std::optional<TqdmBar> read = ReadBar(bar, /*has_coarse_rate=*/false)) last = read;
  }
  for (std::string_view rest = line;
       RE2::FindAndConsume(&rest, kUltralytics, &bar.done, &bar.total, &bar.rate, &bar.unit, &bar.elapsed);) {
    if (const std::optional<TqdmBar> read = ReadBar(bar, /*has_coarse_rate=*/true)) last = read;
  }
  return last;
}

}  // namespace regatta
