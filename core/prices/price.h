#pragma once

#include <absl/time/civil_time.h>

#include <array>
#include <span>
#include <string>
#include <string_view>

#include "core/types/params.h"
#include "regatta/v1/price.pb.h"
#include "regatta/v1/run.pb.h"

namespace regatta {

inline constexpr double kHoursInAMonth = 730;

inline constexpr std::array<std::string_view, 4> kPlans = {"on-demand", "reserved", "spot", "owned"};

// Stored prices, and the day on which to look them up.
struct PriceList {
  std::span<const v1::Price> prices;
  absl::CivilDay today;
};

// Whether costs can be worked out from it. A stored price that is not possible is ignored.
bool IsPossiblePrice(double usd_per_hour);

// The canonical spelling of `On Demand`, `reserved` or `SPOT`. Throws on anything else.
std::string ParsePlan(std::string_view text);

// Reads 2026-03-01, 2026/3/1, 1.3.2026, 1 Mar 2026, March 1, 2026 and 25/12/2026, with or without a time.
// Throws on a date such as 01/02/2026, which has two readings.
absl::CivilDay ParseDate(std::string_view text);

// The price with its plan and date in their canonical spellings, or their defaults. Throws if it cannot be
// stored.
v1::Price CompletePrice(v1::Price price, absl::CivilDay today);

// What a run's prices are looked up by, besides its machine's name.
Params PriceFactsOf(const v1::Run& run);

// The price in force on `day` for a machine, by its name or else by its `instance`. Without a plan it takes
// the machine's `plan` or, if there is none, the first of kPlans that has a price. Null
// if there is no price.
const v1::Price* FindPrice(std::span<const v1::Price> prices, const std::string& machine, const Params& facts,
                           const std::string& plan, absl::CivilDay day);

}  // namespace regatta
