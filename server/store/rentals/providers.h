#pragma once

#include <absl/time/time.h>

#include <string>
#include <vector>

#include "core/rentals/lifecycle.h"
#include "regatta/v1/rental.pb.h"
#include "server/store/database/database.h"

namespace regatta::store {

// What every machine that this installation rents is tagged with.
std::string InstallationTag(Transaction& tx);
std::string InstallationTag(Database& database);

// The provider must be complete. One that replaces another stays paused if that was.
void SetProvider(Database& database, const v1::Provider& provider, bool replace);

// By name, with what each has spent and reserved.
std::vector<v1::Provider> ListProviders(Transaction& tx);
std::vector<v1::Provider> ListProviders(Database& database);

// These two throw kNotFound.
void PauseProvider(Database& database, const std::string& name, bool paused);
void RemoveProvider(Database& database, const std::string& name, bool abandon);

// One server's turn to list a provider's machines, and to act on the list.
struct ProviderTurn {
  v1::Provider provider;
  std::string tag;
  absl::Time began;
};

// Takes a turn at each provider that is due for one, and is neither paused nor among `busy`.
std::vector<ProviderTurn> TakeProviderTurns(Database& database, const std::vector<std::string>& busy,
                                            const RentalWaits& waits);

}  // namespace regatta::store
