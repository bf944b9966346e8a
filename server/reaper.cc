#include "server/reaper.h"

#include <spdlog/spdlog.h>

#include "server/store/leases.h"

namespace regatta {

Reaper::Reaper(const Backend& backend, std::function<void(bool)> on_round)
    : backend_(backend), on_round_(std::move(on_round)), thread_([this] { Patrol(); }) {}

Reaper::~Reaper() {
  stopping_.Notify();
  thread_.join();
}

void Reaper::Patrol() {
  const absl::Duration pause = std::min(absl::FromChrono(backend_.lease) / 10, absl::Seconds(1));
  bool healthy = true;
  do {
    try {
      for (const store::Settlement& settlement : store::ExpireLeases(backend_.database, backend_.lease)) {
        spdlog::warn("run {} lost its lease", settlement.run.value);
        backend_.metrics.Count(settlement);
      }
      if (!std::exchange(healthy, true)) spdlog::info("the database is back");
    } catch (const std::exception& error) {
      if (std::exchange(healthy, false)) spdlog::error("cannot check leases: {}", error.what());
    }
    on_round_(healthy);
  } while (!stopping_.WaitForNotificationWithTimeout(pause));
}

}  // namespace regatta
