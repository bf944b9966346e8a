#include "server/monitoring/fleet_metrics.h"

#include <array>
#include <ranges>
#include <set>

#include "base/digest.h"
#include "core/plan/devices.h"
#include "core/prices/price.h"
#include "core/telemetry/device_errors.h"
#include "core/telemetry/reading.h"
#include "core/types/params.h"
#include "server/store/fleet/agent_lists.h"
#include "server/store/fleet/fleet_counts.h"
#include "server/store/fleet/prices.h"
#include "server/store/rentals/providers.h"
#include "server/store/rentals/rentals.h"
#include "server/store/results/health_reports.h"
#include "server/store/watch/findings.h"
#include "server/store/watch/schedules.h"

namespace regatta {
namespace {

// Sweeps can make any number of points, and commands any number of metrics, so both are capped.
constexpr int kLatestPoints = 1000;
constexpr std::size_t kMetricsOfAPoint = 32;
constexpr std::size_t kLongestParams = 200;

struct Exposed {
  Quantity quantity;
  const char* name;
  const char* help;
  double factor = 1;
};

constexpr auto kExposed = std::to_array<Exposed>({
    {quantity::kUtilization, "regatta_device_utilization_ratio", "The share of time that a device was busy."},
    {quantity::kPowerDerivedUtilization, "regatta_device_power_derived_utilization_ratio",
     "A Gaudi's figure, which comes from its power."},
    {quantity::kMemory, "regatta_device_memory_bytes", "A device's memory in use."},
    {quantity::kPower, "regatta_device_power_watts", "What a device draws."},
    {quantity::kTemperature, "regatta_device_temperature_celsius", "A device's temperature."},
    {quantity::kClock, "regatta_device_clock_hertz", "A device's clock.", 1e6},
    {quantity::kThrottled, "regatta_device_throttled_ratio",
     "Whether heat or its power supply slows a device."},
    {quantity::kNeedsReset, "regatta_device_needs_reset", "Whether a device's driver asks for a reset."},
    {quantity::kRemapFailed, "regatta_device_remap_failed",
     "Whether a device has bad memory that it could not take out of use."},
    {quantity::kXid, "regatta_device_xid",
     "The code of a GPU's latest fatal Xid, or else of its latest other one. 0 if it had none."},
    {quantity::kPowerLimit, "regatta_device_power_limit_watts", "The most that a device may draw."},
});

void AddCounts(store::Database& database, Gauges& gauges) {
  const store::FleetCounts counts = store::CountFleet(database);
  for (const auto& [state, count] :
       {std::pair("online", counts.agents_online), {"offline", counts.agents_offline}})
    gauges.Set("regatta_agents", "Agents that have joined.", {{"state", state}}, count);
  for (const auto& [state, count] :
       {std::pair("queued", counts.runs_queued), {"running", counts.runs_running}})
    gauges.Set("regatta_runs", "Runs that are not over. Queued is the queue's depth.", {{"state", state}},
               count);
  gauges.Set("regatta_queue_oldest_seconds", "The longest wait of a run whose agent is in service.", {},
             store::LongestWait(database).count());
}

void AddReadings(const v1::Agent& agent, Gauges& gauges) {
  std::set<std::string> devices = {"cpu", "soc"};
  for (const v1::Device& device : agent.devices()) devices.insert(device.name());
  for (const std::string& device : devices) {
    for (const Exposed& each : kExposed) {
      if (const std::optional<double> value = ReadingOf(agent.state(), device, each.quantity))
        gauges.Set(each.name, each.help, {{"machine", agent.name()}, {"device", device}},
                   *value * each.factor);
    }
  }
}

void AddErrorCounters(const v1::Agent& agent, Gauges& gauges) {
  constexpr const char* kName = "regatta_device_errors_total";
  for (const v1::Device& device : agent.devices()) {
    for (const ErrorCounter& counter : kErrorCounters) {
      const std::optional<double> value = ReadingOf(agent.state(), device.name(), counter.quantity);
      if (!value) continue;
      gauges.Set(kName, "Errors that a device's driver has counted.",
                 {{"machine", agent.name()},
                  {"device", device.name()},
                  {"kind", std::string(counter.quantity.name)}},
                 0);
      prometheus::MetricFamily& family = gauges.families[kName];
      family.type = prometheus::MetricType::Counter;
      family.metric.back().counter.value = *value;
    }
  }
}

void AddHealth(store::Database& database, Gauges& gauges) {
  for (const store::LatestHealth& each : store::ListLatestHealth(database)) {
    gauges.Set("regatta_device_health", "The verdict of a device's latest health check, which is always 1.",
               {{"machine", each.machine}, {"device", each.device}, {"verdict", each.verdict}}, 1);
    gauges.Set("regatta_device_health_timestamp_seconds", "When a device's health was last checked.",
               {{"machine", each.machine}, {"device", each.device}}, each.checked_at);
  }
}

void AddAgents(store::Database& database, Gauges& gauges) {
  const std::vector<v1::Price> prices = store::ListPrices(database);
  const absl::CivilDay today = store::Today(database);
  for (const v1::Agent& agent : store::ListAgents(database)) {
    const bool expected =
        !agent.ephemeral() && !agent.labels().contains("battery") && !agent.drained().contains(kHost);
    gauges.Set(
        "regatta_agent_up",
        "Whether an agent is online. One that is ephemeral, drained or a laptop is not expected to be.",
        {{"machine", agent.name()}, {"expected", expected ? "true" : "false"}}, agent.online() ? 1 : 0);
    for (const auto& entry : agent.drained())
      gauges.Set("regatta_device_drained", "A device, or a whole host, that is out of service.",
                 {{"machine", agent.name()}, {"device", entry.first}}, 1);
    if (!agent.online()) continue;
    gauges.Set("regatta_agent_busy", "Whether an agent has a run.", {{"machine", agent.name()}},
               agent.has_run_id() ? 1 : 0);
    if (const v1::Price* price = FindPrice(prices, agent.name(), agent.labels(), "", today))
      gauges.Set("regatta_agent_price_usd_per_second", "What an online agent's machine costs.",
                 {{"machine", agent.name()}}, price->usd_per_hour() / 3600);
    AddReadings(agent, gauges);
    AddErrorCounters(agent, gauges);
  }
}

void AddResults(store::Database& database, Gauges& gauges) {
  for (const v1::Run& run : store::LatestResults(database, kLatestPoints)) {
    const std::string params = FormatParams(run.task().params());
    const Gauges::Labels point = {
        {"machine", run.machine()},
        {"device", run.task().device()},
        {"workload", run.task().workload()},
        {"params", params.size() > kLongestParams ? "sha256=" + Sha256(params) : params}};
    gauges.Set("regatta_latest_result_timestamp_seconds", "When a benchmark's newest result was stored.",
               point, static_cast<double>(run.attempts(0).finished_at().seconds()));
    const std::map<std::string, v1::Metric> sorted(run.result().metrics().begin(),
                                                   run.result().metrics().end());
    for (const auto& [name, metric] : sorted | std::views::reverse | std::views::take(kMetricsOfAPoint)) {
      Gauges::Labels labels = point;
      labels.insert(labels.end(), {{"metric", name}, {"unit", metric.unit()}});
      gauges.Set("regatta_latest_result", "The newest value of a benchmark's metric.", std::move(labels),
                 metric.value());
    }
  }
}

void AddSchedules(store::Database& database, Gauges& gauges) {
  for (const v1::ScheduleState& state : store::ListSchedules(database, "")) {
    const Gauges::Labels labels = {{"schedule", state.schedule().name()}};
    gauges.Set("regatta_schedule_paused", "Whether a schedule is paused.", labels, state.paused() ? 1 : 0);
    if (!state.paused())
      gauges.Set("regatta_schedule_next_tick_timestamp_seconds", "When a schedule is next due.", labels,
                 static_cast<double>(state.next_at().seconds()));
    if (state.ticks().empty()) continue;
    const v1::Tick& last = state.ticks(0);
    gauges.Set("regatta_schedule_last_tick_timestamp_seconds", "When a schedule was last due.", labels,
               static_cast<double>(last.at().seconds()));
    gauges.Set("regatta_schedule_last_tick_missed",
               "Whether a schedule's last tick made no job, or stood for earlier ones too.", labels,
               last.outcome() != "fired" || last.missed() > 0 ? 1 : 0);
  }
}

void AddFindings(store::Database& database, Gauges& gauges) {
  const std::vector<v1::Finding> findings = store::ListFindings(database, /*only_open=*/true);
  gauges.Set("regatta_findings_open", "Confirmed regressions that were neither accepted nor recovered from.",
             {}, static_cast<double>(findings.size()));
  std::map<std::pair<std::string, std::string>, int> series;
  for (const v1::Finding& finding : findings) {
    for (const v1::Change& change : finding.changes()) {
      if (!change.recovered()) ++series[{change.machine(), change.workload()}];
    }
  }
  for (const auto& [where, count] : series)
    gauges.Set("regatta_regressed_series", "Series that are part of an open finding.",
               {{"machine", where.first}, {"workload", where.second}}, count);
}

void AddRentals(store::Database& database, Gauges& gauges) {
  for (const v1::Provider& provider : store::ListProviders(database)) {
    const Gauges::Labels labels = {{"provider", provider.name()}};
    gauges.Set("regatta_provider_cap_usd", "A provider's monthly cap.", labels, provider.monthly_cap());
    gauges.Set("regatta_provider_spent_usd", "What a provider's rentals have cost this month.", labels,
               provider.spent());
    gauges.Set("regatta_provider_reserved_usd", "What a provider's rentals may still cost.", labels,
               provider.reserved());
    gauges.Set("regatta_provider_watched",
               "Whether a provider is not paused, and its machines could be listed.", labels,
               provider.paused() || !provider.error().empty() ? 0 : 1);
  }
  for (const v1::Rental& rental : store::ListRentals(database, 0)) {
    gauges.Set("regatta_rental_overdue",
               "For each rental that has not ended, whether it should have some time ago.",
               {{"rental", std::to_string(rental.id())},
                {"provider", rental.provider()},
                {"machine", rental.machine()}},
               rental.overdue() ? 1 : 0);
  }
}

}  // namespace

void Gauges::Set(const std::string& name, const char* help, Labels labels, double value) {
  prometheus::MetricFamily& family = families[name];
  if (family.name.empty()) family = {.name = name, .help = help, .type = prometheus::MetricType::Gauge};
  prometheus::ClientMetric& metric = family.metric.emplace_back();
  metric.label = std::move(labels);
  metric.gauge.value = value;
}

Gauges DescribeFleet(store::Database& database) {
  Gauges gauges;
  for (const auto add : {AddCounts, AddAgents, AddHealth, AddResults, AddSchedules, AddFindings, AddRentals})
    add(database, gauges);
  return gauges;
}

}  // namespace regatta
