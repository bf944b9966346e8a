#pragma once

#include <span>
#include <string>

#include "base/embedded_file.h"
#include "server/backend/backend.h"
#include "server/store/rentals/rented_machines.h"

namespace regatta {

// The files of scripts/.
std::span<const EmbeddedFile> RentalScripts();

// Writes the script that each of a provider's machines runs.
class SetupScript {
 public:
  // Throws if no machine could be set up: the server is out of its reach, or has no agent to give it.
  SetupScript(const Backend& backend, const store::ProviderTurn& turn);

  std::string For(const store::Launch& launch) const;

 private:
  const Backend& backend_;
  store::ProviderTurn turn_;
  std::string archives_;  // The size and the digest of each, as the elements of an associative array.
};

}  // namespace regatta
