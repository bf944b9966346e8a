#include "core/advice/demand.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <array>
#include <cmath>

#include "base/error.h"
#include "base/origin.h"
#include "core/formats/text/amounts.h"
#include "core/formats/text/numbers.h"
#include "core/metrics/quantity.h"
#include "core/metrics/units.h"
#include "core/prices/price.h"

namespace regatta {
namespace {

struct Period {
  const char* name;
  const char* spellings;
  double seconds;
};

constexpr std::array kPeriods = {Period{"second", "s|secs?|seconds?", 1},
                                 Period{"minute", "mins?|minutes?", 60},
                                 Period{"hour", "h|hrs?|hours?|hourly", 3600},
                                 Period{"day", "d|days?|daily", 24 * 3600},
                                 Period{"week", "w|wk|weeks?|weekly", 7 * 24 * 3600},
                                 Period{"month", "mo|months?|monthly", kHoursInAMonth * 3600},
                                 Period{"year", "y|yr|years?|yearly", 12 * kHoursInAMonth * 3600}};

// One over a time. The interval's ends change places.
std::optional<v1::Metric> InverseOf(const Metrics& metrics, const std::string& name) {
  const std::optional<v1::Metric> time = MetricIn(metrics, name, "s");
  if (!time || time->value() <= 0) return std::nullopt;
  v1::Metric rate;
  rate.set_value(1 / time->value());
  rate.set_projected_for(time->projected_for());
  if (time->has_low() && time->high() > 0) {
    rate.set_low(1 / time->high());
    rate.set_high(1 / std::max(time->low(), time->value() / 100));
  }
  return rate;
}

std::optional<v1::Metric> FindRate(const Metrics& metrics, const std::string& unit) {
  if (unit == "runs")
    return InverseOf(metrics, metrics.contains("time_to_target") ? "time_to_target" : "total_time");
  if (unit == "epochs" && metrics.contains("epoch_time")) return InverseOf(metrics, "epoch_time");
  // A language model's `throughput` leaves out the time of its prompts.
  if (unit == "tokens" && (metrics.contains("token_throughput") || metrics.contains("prefill_throughput")))
    return MetricIn(metrics, "token_throughput", "tokens/s");
  if (unit == "requests" && metrics.contains("request_rate"))
    return MetricIn(metrics, "request_rate", "requests/s");
  return MetricIn(metrics, "throughput", unit + "/s");
}

}  // namespace

Demand::Demand(std::string_view text) {
  static const RE2 kScaleWords("(?i)k|m|b|bn|g|t|thousand|million|billion|trillion");
  static const RE2 kDemand(R"((?i)([\d.,' ]*\d(?:e[-+]?\d+)?) ?(?:()" + kScaleWords.pattern() +
                           R"() )? *(?:generated |output )?)"
                           R"((\pL+)(?: *(?:/| per | an? | each | every | ) *(\pL+))?)");
  std::string number;
  std::string scale;
  std::string period;
  if (text.size() > 100 ||
      !RE2::FullMatch(absl::StripAsciiWhitespace(text), kDemand, &number, &scale, &unit_, &period) ||
      RE2::FullMatch(unit_, kScaleWords))
    throw Invalid("bad demand '{}'; write it like '2e9 tokens/day', '5M images/month' or '90 epochs'",
                  text.substr(0, 100));
  amount_ = At("the demand", [&] { return ParseTypedNumber(number); });
  absl::AsciiStrToLower(&scale);
  if (scale == "b" || scale == "bn") scale = "billion";
  amount_ *= ScaleOf(scale.size() == 1 ? absl::AsciiStrToUpper(scale) : scale).value_or(1);

  absl::AsciiStrToLower(&unit_);
  if (unit_ == "rps" || unit_ == "qps") unit_ = "requests/s";
  if (unit_ == "fps") unit_ = "images/s";
  const UnitInfo unit = DescribeUnit(unit_);
  amount_ *= unit.factor;
  unit_ = RE2::FullMatch(unit.base, "(run|training)s?") ? "runs" : unit.base;
  if (period.empty() && unit_.ends_with("/s")) {
    unit_.resize(unit_.size() - 2);
    period = "s";
  }
  if (amount_ <= 0 || amount_ > 1e24)
    throw Invalid("a demand must be above 0 and at most 1e24, unlike '{}'", text);
  if (period.empty()) return;
  for (const Period& each : kPeriods) {
    if (!RE2::FullMatch(absl::AsciiStrToLower(period), each.spellings)) continue;
    period_ = each.name;
    period_seconds_ = each.seconds;
    return;
  }
  throw Invalid("'{}' is not a period; a demand is for a second, minute, hour, day, week, month or year",
                period);
}

std::optional<v1::Metric> Demand::RateIn(const Metrics& metrics) const {
  std::optional<v1::Metric> rate = FindRate(metrics, unit_);
  if (!rate || rate->value() <= 0) return std::nullopt;
  rate->set_unit(unit_ + "/s");
  // The interval of a few repeats can reach below zero.
  if (rate->has_low()) rate->set_low(std::max(rate->low(), rate->value() / 100));
  return rate;
}

std::string Demand::Describe() const {
  const std::string amount =
      fmt::format("{} {}", amount_ < 1000 ? fmt::format("{:g}", amount_) : FormatQuantity(amount_, ""),
                  amount_ == 1 ? absl::StripSuffix(unit_, "s") : std::string_view(unit_));
  return period_.empty() ? amount : fmt::format("{} {} {}", amount, period_ == "hour" ? "an" : "a", period_);
}

}  // namespace regatta
