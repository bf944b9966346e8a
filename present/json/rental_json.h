#pragma once

#include <span>
#include <string>

#include "present/json/json_parts.h"
#include "regatta/v1/rental_service.pb.h"

namespace regatta {

// One rental, as it is in a job's `rentals` too.
Json RentalJson(const v1::Rental& rental);

std::string RentalsJson(std::span<const v1::Rental> rentals, std::span<const v1::Provider> providers);
std::string ProvidersJson(std::span<const v1::Provider> providers);

// A dry run. `runs` are those of the agents that are not rented.
std::string RentalPlanJson(const v1::PlanRentalsResponse& plan, std::span<const v1::Run> runs);

}  // namespace regatta
