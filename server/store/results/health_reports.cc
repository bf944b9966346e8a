#include "server/store/results/health_reports.h"

#include <fmt/format.h>

#include "core/health/checks.h"
#include "core/plan/devices.h"
#include "server/store/database/transaction.h"

namespace regatta::store {
namespace {

// A check of one card leaves the verdicts of the others as they were. Those of devices that are gone go too.
constexpr std::string_view kRecordHealth = R"(
  INSERT INTO latest_health AS old (agent_id, hardware, report, verdicts, checked_at)
  SELECT id, hardware_of(description), $2::jsonb,
         (SELECT jsonb_object_agg(each->>'device', jsonb_build_array(each->'verdict', extract(epoch FROM now())))
          FROM jsonb_array_elements($2::jsonb->'devices') each), now()
  FROM agents WHERE id = $1
  ON CONFLICT (agent_id) DO UPDATE
  SET hardware = excluded.hardware, report = excluded.report, checked_at = now(),
      verdicts = CASE old.hardware WHEN excluded.hardware THEN old.verdicts ELSE '{}' END || excluded.verdicts)";

constexpr std::string_view kPeersHealth = R"(
  SELECT report FROM latest_health
  WHERE hardware = (SELECT hardware_of(description) FROM agents WHERE id = $1) AND agent_id <> $1 AND report->>'verdict' <> 'fail'
  ORDER BY checked_at DESC LIMIT 16)";

constexpr std::string_view kLatestHealth = R"(
  SELECT name, key, value->>0, (value->>1)::float8
  FROM latest_health JOIN agents ON agents.id = agent_id, jsonb_each(verdicts) WHERE departed_at IS NULL)";

}  // namespace

void RecordHealth(Transaction& tx, const AgentId& agent, const v1::HealthReport& report, bool drain) {
  if (report.devices().empty()) return;
  tx.Exec(kRecordHealth, agent, report);
  for (const v1::DeviceHealth& device : report.devices()) {
    if (!drain || device.verdict() != health::kFail) continue;
    v1::HealthReport of_device;
    of_device.set_verdict(health::kFail);
    *of_device.add_devices() = device;
    tx.Exec(
        "UPDATE agents SET drained = drained || jsonb_build_object(left($2, 64), left($3, 300)) WHERE id = "
        "$1",
        agent, device.device() == "cpu" ? std::string(kHost) : device.device(),
        "failed a health check: " + SummarizeHealth(of_device));
  }
}

std::vector<v1::HealthReport> ListPeersHealth(Transaction& tx, const AgentId& agent) {
  constexpr std::size_t kMostBytes = 32 << 10;
  std::vector<v1::HealthReport> reports = tx.QueryReadable<v1::HealthReport>(kPeersHealth, agent);
  for (v1::HealthReport& report : reports) {
    for (v1::DeviceHealth& device : *report.mutable_devices()) {
      device.clear_checks();
      device.clear_peer_links();
    }
  }
  // One agent's report must not make another's assignment too large to send.
  std::erase_if(reports, [](const v1::HealthReport& report) { return report.ByteSizeLong() > kMostBytes; });
  return reports;
}

std::vector<LatestHealth> ListLatestHealth(Database& database) {
  return Transact(database, [](Transaction& tx) {
    std::vector<LatestHealth> devices;
    const pqxx::result rows = tx.Exec(kLatestHealth);
    for (const auto row : rows)
      devices.push_back({row[0].as<std::string>(), row[1].as<std::string>(), row[2].as<std::string>(""),
                         row[3].as<double>()});
    return devices;
  });
}

}  // namespace regatta::store
