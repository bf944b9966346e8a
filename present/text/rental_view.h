#pragma once

#include <span>
#include <string>

#include "present/text/screen.h"
#include "regatta/v1/rental_service.pb.h"

namespace regatta {

std::string RenderProviders(std::span<const v1::Provider> providers, const Screen& screen);

// The machines that a job would rent, and its worst case.
std::string RenderRentalPlan(const v1::PlanRentalsResponse& plan, const Screen& screen);

// A table, and then what went wrong with any. Within a job, the columns that its heading has are left out.
std::string RenderRentals(std::span<const v1::Rental> rentals, bool within_job, const Screen& screen);

// With the end of its log.
std::string RenderRental(const v1::Rental& rental, const Screen& screen);

// What it is doing now, such as "installing its runtime".
std::string DescribeStage(const v1::Rental& rental);

}  // namespace regatta
