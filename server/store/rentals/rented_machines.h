#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/rentals/lifecycle.h"
#include "regatta/v1/job.pb.h"
#include "server/store/rentals/providers.h"

// Keeps rentals in step with their providers. What is to be done at a provider is committed here first.
namespace regatta::store {

struct MachineToEnd {
  std::int64_t rental = 0;
  ListedMachine machine;
};

// Compares the provider's list with the records, and records any machine that has none. Returns at most
// `most` machines that should not exist, and that no server has lately tried to end.
std::vector<MachineToEnd> ApplyMachineList(Database& database, const ProviderTurn& turn,
                                           std::span<const ListedMachine> machines, std::size_t most,
                                           const RentalWaits& waits);

// A failed list says nothing of any machine. Rentals that have waited a while for their launch are given up.
void NoteListFailure(Database& database, const ProviderTurn& turn, const std::string& error,
                     const RentalWaits& waits);

// Whether any of the provider's rentals waits for its launch.
bool HasRequestedRentals(Database& database, const std::string& provider);

// Ends those, at no cost.
void RefuseRequestedRentals(Database& database, const std::string& provider, const std::string& why);

struct Launch {
  v1::Rental rental;
  v1::JobSpec spec;
  std::string secret;  // Of its one-use token. It exists only here.
};

// Marks the provider's next rental as launching. Each is returned once at most, whatever happens afterwards.
std::optional<Launch> BeginNextLaunch(Database& database, const ProviderTurn& turn, const RentalWaits& waits);

}  // namespace regatta::store
