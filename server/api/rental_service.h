#pragma once

#include <memory>

#include "regatta/v1/rental_service.pb.h"
#include "server/backend/unary_service.h"

namespace regatta {

std::unique_ptr<UnaryService> MakeRentalService(const Backend& backend);

// What the job would rent. Throws if it cannot, or if its machines could not be set up from this server.
v1::PlanRentalsResponse CheckRentals(const Backend& backend, const v1::JobSpec& spec);

}  // namespace regatta
