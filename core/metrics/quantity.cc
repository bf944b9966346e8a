#include "core/metrics/quantity.h"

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
  if (unit == "USD" && value >= 1e-7 && value < 1e-4)  // Where "g" would write an exponent.
    return fmt::format("${:.{}f}", value, 2 - static_cast<int>(std::floor(std::log10(value))));
  if (unit == "USD") return value >= 1 ? fmt::format("${:.2f}", value) : fmt::format("${:#.3g}", value);
  if (unit == "bytes" && value >= 0x1p30) return Digits(value / 0x1p30) + " GiB";
  if (unit == "bytes" && value >= 0x1p20) return Digits(value / 0x1p20) + " MiB";
  if (unit == "bytes" && value >= 0x1p10) return Digits(value / 0x1p10) + " KiB";
  if (unit == "bytes") return fmt::format("{:.0f} bytes", value);
  return fmt::format("{} {}", Digits(value), unit);
}

std::string Count(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace regatta
