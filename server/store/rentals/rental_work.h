#pragma once

#include "core/rentals/lifecycle.h"
#include "server/store/rentals/rentals.h"

// Keeps rentals in step with their agents and their runs. Nothing here calls a provider.
namespace regatta::store {

// For each rental that is not over: gives a machine that has joined its runs, has it ended when they are done
// or its time is up, and then records its retry or fails the runs that it left.
void AdvanceRentals(Database& database, const RentalWaits& waits, bool silence_counts);

// The same for one rental. `then` changes it further, before its retry is decided.
v1::Rental AdvanceOneRental(Transaction& tx, std::int64_t id, const RentalWaits& waits, bool silence_counts,
                            const RentalChange& then = {});

}  // namespace regatta::store
