#include "core/results/cost.h"

#include <absl/strings/strip.h>
#include <fmt/format.h>

#include <array>

#include "core/metrics/values.h"

namespace regatta {
namespace {

constexpr double kSecondsInAnHour = 3600;

// Each cost, and the time that it pays for.
constexpr auto kCosts = std::to_array<std::pair<const char*, const char*>>(
    {{"cost_per_epoch", "epoch_time"}, {"cost_to_target", "time_to_target"}, {"total_cost", "total_time"}});

}  // namespace

double HourlyRate(const v1::Price& price, const v1::Portion& portion) {
  return price.usd_per_hour() *
         (portion.prorated() ? static_cast<double>(portion.used()) / portion.total() : 1);
}

void DeriveCosts(v1::Result& result) {
  const double rate = HourlyRate(result.price(), result.portion());
  Metrics& metrics = *result.mutable_metrics();
  for (const auto& [cost, time] : kCosts) {
    metrics.erase(cost);
    if (!result.has_price() || !metrics.contains(time) || metrics.at(time).unit() != "s") continue;
    v1::Metric paid = Scale(metrics.at(time), rate / kSecondsInAnHour, "USD");
    metrics[cost] = std::move(paid);
  }
  metrics.erase("throughput_per_price");
  if (!metrics.contains("throughput")) return;
  const v1::Metric throughput = metrics.at("throughput");
  if (rate > 0) {
    metrics["throughput_per_price"] =
        Scale(throughput, 1 / rate, fmt::format("{} per USD/h", throughput.unit()));
  }
  if (const double watts = ValueOf(metrics, "power").value_or(0); watts > 0) {
    SetValue(result, "work_per_joule", throughput.value() / watts,
             fmt::format("{}/J", absl::StripSuffix(throughput.unit(), "/s")));
  }
}

}  // namespace regatta
