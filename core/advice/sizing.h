#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/advice/demand.h"
#include "regatta/v1/advice.pb.h"

namespace regatta {

// How many machines a demand needs, and what they cost.
class Sizing {
 public:
  struct Size {
    std::int64_t count = 0;
    double busy_hours = 0;  // Of all the machines, in a month.
    double seconds = 0;     // For one period's work.
    double utilisation() const;
  };

  // With `always_up`, a rented machine is paid for while it is idle too. Throws on bad options.
  Sizing(Demand demand, const v1::AdviceOptions& options, bool always_up);

  const Demand& demand() const { return demand_; }
  double months() const { return months_; }
  double max_utilisation() const { return max_utilisation_; }
  bool always_up() const { return always_up_; }
  std::optional<double> deadline_seconds() const { return deadline_seconds_; }

  // A training is not shared between machines, so more of them may not help. Empty if they do.
  std::string WhyTooSlow(double rate) const;
  // `rate` is what one machine does in a second.
  Size SizeAt(double rate) const;
  // In USD. `watts` counts only for an owned machine.
  double CostPerMonth(double rate, const v1::Price& price, double watts) const;

 private:
  // How much of the demand's unit must be done on one machine. Zero if work can be split freely.
  double IndivisibleAmount() const;

  Demand demand_;
  bool always_up_;
  double months_;
  double max_utilisation_;
  double period_seconds_;  // For work that is done once, the horizon.
  std::optional<double> deadline_seconds_;
};

// An owned machine's write-off in a month, and its electricity in an hour. Both are in USD.
double WriteOffPerMonth(const v1::Ownership& owned);
double ElectricityPerHour(const v1::Ownership& owned, double watts);

}  // namespace regatta
