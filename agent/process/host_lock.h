#pragma once

#include <filesystem>
#include <optional>

#include "system/descriptor.h"

namespace regatta {

// Makes the agents of one host, whatever their user or server, take turns.
struct HostLock {
  std::filesystem::path folder = "/tmp/regatta-host-lock";
  // Agents that share run beside each other, but never beside one that does not.
  bool shared = false;

  // It lasts until every copy of `lock` is closed.
  struct Turn {
    Descriptor lock;
    Descriptor marker;  // Shows that the turn goes on, even if somebody removes the folder.
  };

  // Absent while it is another agent's turn.
  std::optional<Turn> TryAcquire() const;
};

}  // namespace regatta
