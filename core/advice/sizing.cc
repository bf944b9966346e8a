#include "core/advice/sizing.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/durations.h"
#include "base/error.h"
#include "base/origin.h"
#include "core/metrics/quantity.h"
#include "core/prices/price.h"

namespace regatta {
namespace {

// Keeps a rounding error from adding a machine where the work fits exactly.
constexpr double kRoundingSlack = 1e-9;
constexpr double kMostMachines = 1e12;

}  // namespace

double Sizing::Size::utilisation() const {
  return busy_hours / (static_cast<double>(count) * kHoursInAMonth);
}

Sizing::Sizing(Demand demand, const v1::AdviceOptions& options, bool always_up)
    : demand_(std::move(demand)),
      always_up_(always_up),
      months_(options.has_months() ? options.months() : 12),
      max_utilisation_(options.has_max_utilisation() ? options.max_utilisation() : 1),
      period_seconds_(demand_.period_seconds().value_or(months_ * kHoursInAMonth * 3600)) {
  if (std::isnan(months_) || months_ < 0.01 || months_ > 1200)
    throw Invalid("the horizon takes 0.01 to 1,200 months, not {}", months_);
  if (std::isnan(max_utilisation_) || max_utilisation_ < 0.01 || max_utilisation_ > 1)
    throw Invalid("the highest utilisation must lie between 1% and 100%; write it like 70%");
  if (options.deadline().empty()) return;
  const double deadline = At("the deadline", [&] {
    return Seconds(ParseDuration(options.deadline(), std::chrono::years(100))).count();
  });
  if (deadline > period_seconds_)
    throw Invalid("the deadline of {} is longer than {}", options.deadline(),
                  demand_.period_seconds() ? "the demand's period, so work would pile up"
                                           : "the horizon; raise --months");
  deadline_seconds_ = deadline;
}

double Sizing::IndivisibleAmount() const {
  if (demand_.unit() == "epochs" && (deadline_seconds_ || !demand_.period_seconds())) return demand_.amount();
  if (demand_.unit() == "runs" && (deadline_seconds_ || !demand_.period_seconds())) return 1;
  return 0;
}

std::string Sizing::WhyTooSlow(double rate) const {
  const double seconds = IndivisibleAmount() / rate;
  const double allowed = deadline_seconds_.value_or(period_seconds_);
  if (seconds <= allowed * (1 + kRoundingSlack)) return "";
  return fmt::format("one training takes {}, which misses the {} of {}", FormatQuantity(seconds, "s"),
                     deadline_seconds_ ? "deadline" : "horizon", FormatQuantity(allowed, "s"));
}

Sizing::Size Sizing::SizeAt(double rate) const {
  const double work_seconds = demand_.amount() / rate;
  const double available =
      std::min(deadline_seconds_.value_or(period_seconds_), period_seconds_ * max_utilisation_);
  double count = std::max(std::ceil(work_seconds / available * (1 - kRoundingSlack)), 1.0);
  double seconds = work_seconds / count;
  if (const double piece = IndivisibleAmount(); piece > 0) {
    const double pieces = std::ceil(demand_.amount() / piece);
    const double on_each = std::max(std::floor(available * rate / piece * (1 + kRoundingSlack)), 1.0);
    count = std::ceil(pieces / on_each);
    seconds = std::ceil(pieces / count) * piece / rate;
  }
  if (count > kMostMachines) throw Invalid("{} would need more than 1e12 machines", demand_.Describe());
  return {.count = std::llround(count),
          .busy_hours = work_seconds / period_seconds_ * kHoursInAMonth,
          .seconds = seconds};
}

double Sizing::CostPerMonth(double rate, const v1::Price& price, double watts) const {
  const Size size = SizeAt(rate);
  const auto count = static_cast<double>(size.count);
  const double hours_up = always_up_ || price.plan() == "reserved" ? count * kHoursInAMonth : size.busy_hours;
  if (!price.has_owned()) return hours_up * price.usd_per_hour();
  return (count * WriteOffPerMonth(price.owned())) + (hours_up * ElectricityPerHour(price.owned(), watts));
}

double WriteOffPerMonth(const v1::Ownership& owned) { return owned.purchase_usd() / owned.months(); }

double ElectricityPerHour(const v1::Ownership& owned, double watts) {
  return watts / 1000 * owned.usd_per_kwh();
}

}  // namespace regatta
