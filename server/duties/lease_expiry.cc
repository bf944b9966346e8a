#include "server/duties/lease_expiry.h"

#include <spdlog/spdlog.h>

#include "server/agents/agent_connections.h"
#include "server/store/fleet/departures.h"
#include "server/store/jobs/leases.h"
#include "server/store/jobs/settlements.h"
#include "server/store/results/telemetry.h"
#include "server/store/watch/announcements.h"

namespace regatta {

LeaseExpiry::LeaseExpiry(const Backend& backend, AgentConnections& connections,
                         std::chrono::days telemetry_age, std::function<void(bool)> on_round)
    : backend_(backend),
      connections_(connections),
      telemetry_age_(telemetry_age),
      on_round_(std::move(on_round)),
      thread_([this] { Loop(); }) {}

LeaseExpiry::~LeaseExpiry() {
  stopping_.Notify();
  thread_.join();
}

void LeaseExpiry::Loop() {
  const absl::Duration pause = std::min(absl::FromChrono(backend_.lease) / 10, absl::Seconds(1));
  constexpr int kLeasesUntilDeparture = 10;
  constexpr int kLeasesUntilLost = 3;
  bool healthy = true;
  auto healthy_since = std::chrono::steady_clock::now();
  do {
    try {
      store::ExtendLeases(backend_.database, connections_.Backlogged(), backend_.lease);
      for (const store::Settlement& settlement : store::ExpireLeases(backend_.database, backend_.lease)) {
        spdlog::warn("run {} lost its lease", settlement.run.value);
        backend_.metrics.Count(settlement);
      }
      // After a database outage, silent agents get the full time again before they count as gone.
      const auto healthy_for = std::chrono::steady_clock::now() - healthy_since;
      const bool settled = healthy_for > kLeasesUntilDeparture * backend_.lease;
      store::SweepDepartures(backend_.database,
                             settled ? kLeasesUntilDeparture * backend_.lease : std::chrono::years(100));
      if (healthy_for > kLeasesUntilLost * backend_.lease)
        store::AnnounceLostAgents(backend_.database, kLeasesUntilLost * backend_.lease);
      ExpireTelemetry();
      if (!std::exchange(healthy, true)) spdlog::info("the database is back");
    } catch (const std::exception& error) {
      healthy_since = std::chrono::steady_clock::now();
      if (std::exchange(healthy, false)) spdlog::error("cannot check leases: {}", error.what());
    }
    on_round_(healthy);
  } while (!stopping_.WaitForNotificationWithTimeout(pause));
}

void LeaseExpiry::ExpireTelemetry() {
  const auto now = std::chrono::steady_clock::now();
  if (telemetry_age_ == std::chrono::days::zero() || now < next_expiry_) return;
  if (!store::ExpireTelemetry(backend_.database, telemetry_age_))
    next_expiry_ = now + std::chrono::minutes(1);
}

}  // namespace regatta
