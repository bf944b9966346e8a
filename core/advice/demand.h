#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/metrics/values.h"

namespace regatta {

// So much work in each period, or once.
class Demand {
 public:
  // Reads `2e9 tokens/day`, `1.5M images per month` or `90 epochs`. Throws on anything else.
  explicit Demand(std::string_view text);

  double amount() const { return amount_; }
  // In its usual spelling, such as `images` for `img`.
  const std::string& unit() const { return unit_; }
  // Absent for work that is done once.
  std::optional<double> period_seconds() const { return period_seconds_; }

  // What a result does in a second, in this unit. Absent if its metrics do not say.
  std::optional<v1::Metric> RateIn(const Metrics& metrics) const;

  // "2,000,000,000 tokens a day".
  std::string Describe() const;

 private:
  double amount_ = 0;
  std::string unit_;
  std::string period_;
  std::optional<double> period_seconds_;
};

}  // namespace regatta
