#pragma once

#include <absl/time/time.h>

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/prices/price.h"
#include "regatta/v1/rental.pb.h"

namespace regatta {

// The subjects whose prices PlanRentals may need.
std::vector<std::string> PriceSubjects(const v1::Rent& rent);

// A rental for each machine, with its price, time and budget. The cost is shared out so that all machines
// may run equally long. Throws if a machine is not on offer or has no price, if the cost is too small for a
// minute, or if a provider is paused or would go over its cap.
std::vector<v1::Rental> PlanRentals(const v1::Rent& rent, std::span<const v1::Provider> providers,
                                    const PriceList& prices);

// What to know before agreeing to the plan.
std::vector<std::string> NotesOnRentals(std::span<const v1::Rental> rentals, absl::CivilDay today);

// The next rental after one that has ended, with what is left of its budget. Absent if that is too little.
std::optional<v1::Rental> RetryOf(const v1::Rental& ended);

// What the machine has cost up to now, at the most.
double SpendOf(const v1::Rental& rental, absl::Time now);

// "$20.00", or "$0.0042" for an amount that cents would not show.
std::string FormatUsd(double usd);

}  // namespace regatta
