#include "cli/render/units.h"

#include <absl/time/time.h>
#include <fmt/format.h>

#include <cmath>

namespace regatta {
namespace {

std::string Digits(double value) {
  const double size = std::abs(value);
  if (size >= 1e15 || (size < 1e-4 && size > 0)) return fmt::format("{:.3e}", value);
  if (size >= 999.95 || size == 0) return fmt::format("{}", fmt::group_digits(std::llround(value)));
  return fmt::format("{:#.4g}", value);
}

}  // namespace

std::string FormatQuantity(double value, std::string_view unit) {
  if (unit.empty()) return Digits(value);
  if (unit == "fraction") return fmt::format("{:.2f}%", value * 100);
  if (unit == "x") return fmt::format("{:.2f}×", value);
  if (unit == "count")
    return value == std::floor(value) && value < 1000 ? fmt::format("{}", value) : Digits(value);
  if (unit == "s" && value > 0 && value < 1e-3) return Digits(value * 1e6) + " µs";
  if (unit == "s" && value > 0 && value < 1) return Digits(value * 1e3) + " ms";
  if (unit == "s" && value >= 3600) return Digits(value / 3600) + " h";
  if (unit == "bytes") return Digits(value / (1 << 20)) + " MiB";
  return fmt::format("{} {}", Digits(value), unit);
}

std::string FormatMargin(const v1::Metric& metric) {
  if (!metric.projected_for().empty()) return fmt::format("(projected: {})", metric.projected_for());
  if (!metric.has_high() || metric.value() == 0) return "";
  return fmt::format("±{:.1f}%", 100 * (metric.high() - metric.value()) / std::abs(metric.value()));
}

std::string FormatTime(const google::protobuf::Timestamp& time) {
  return absl::FormatTime("%Y-%m-%d %H:%M:%S", absl::FromUnixSeconds(time.seconds()), absl::LocalTimeZone());
}

std::string Count(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace regatta
