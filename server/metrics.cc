#include "server/metrics.h"

#include <spdlog/spdlog.h>

#include "core/params.h"
#include "core/run_state.h"
#include "server/store/census.h"

namespace regatta {
namespace {

using prometheus::MetricFamily;
using Labels = std::vector<prometheus::ClientMetric::Label>;

// Sweeps make parameter points without end, so only the newest are exposed.
constexpr int kLatestPoints = 1000;

MetricFamily Gauge(std::string name, std::string help) {
  return {.name = std::move(name), .help = std::move(help), .type = prometheus::MetricType::Gauge};
}

void Add(MetricFamily& family, Labels labels, double value) {
  prometheus::ClientMetric& metric = family.metric.emplace_back();
  metric.label = std::move(labels);
  metric.gauge.value = value;
}

void CollectCensus(store::Database& database, std::vector<MetricFamily>& families) {
  const store::Census census = store::TakeCensus(database);
  MetricFamily& agents = families.emplace_back(Gauge("regatta_agents", "Agents that have joined."));
  Add(agents, {{"state", "online"}}, census.agents_online);
  Add(agents, {{"state", "offline"}}, census.agents_offline);
  MetricFamily& runs =
      families.emplace_back(Gauge("regatta_runs", "Runs that are not over. Queued is the queue's depth."));
  Add(runs, {{"state", "queued"}}, census.runs_queued);
  Add(runs, {{"state", "running"}}, census.runs_running);
}

void CollectResults(store::Database& database, std::vector<MetricFamily>& families) {
  MetricFamily values = Gauge("regatta_latest_result", "The newest value of a benchmark's metric.");
  MetricFamily times =
      Gauge("regatta_latest_result_timestamp_seconds", "When a benchmark's newest result was stored.");
  for (const v1::Run& run : store::LatestResults(database, kLatestPoints)) {
    const Labels point = {{"machine", run.machine()},
                          {"device", run.task().device()},
                          {"workload", run.task().workload()},
                          {"params", FormatParams(run.task().params())}};
    Add(times, point, static_cast<double>(run.attempts(0).finished_at().seconds()));
    for (const auto& [name, metric] : run.result().metrics()) {
      Labels labels = point;
      labels.insert(labels.end(), {{"metric", name}, {"unit", metric.unit()}});
      Add(values, std::move(labels), metric.value());
    }
  }
  families.push_back(std::move(values));
  families.push_back(std::move(times));
}

}  // namespace

Metrics::Metrics(store::Database& database)
    : database_(database),
      finished_runs_("regatta_runs_finished_total", "Runs that this server brought to a final state.", {}),
      lost_attempts_("regatta_attempts_lost_total", "Attempts that this server found lost with their agent.",
                     {}) {
  lost_attempts_.Add({});
}

void Metrics::Count(const store::Settlement& settlement) {
  if (settlement.attempt_reason == reason::kAgentLost) lost_attempts_.Add({}).Increment();
  if (IsFinal(settlement.state)) CountFinishedRun(settlement.workload, settlement.state);
  for (int i = 0; i < settlement.skipped; ++i) CountFinishedRun(settlement.workload, v1::RUN_STATE_SKIPPED);
}

void Metrics::CountFinishedRun(const std::string& workload, v1::RunState state) {
  finished_runs_.Add({{"workload", workload}, {"state", StateName(state)}}).Increment();
}

std::vector<MetricFamily> Metrics::Collect() const {
  std::vector<MetricFamily> families = finished_runs_.Collect();
  std::ranges::move(lost_attempts_.Collect(), std::back_inserter(families));
  MetricFamily up =
      Gauge("regatta_database_up", "Whether the database answered. If not, the fleet's gauges are absent.");
  try {
    CollectCensus(database_, families);
    CollectResults(database_, families);
    Add(up, {}, 1);
  } catch (const std::exception& error) {
    spdlog::warn("a scrape went without the database: {}", error.what());
    Add(up, {}, 0);
  }
  families.push_back(std::move(up));
  return families;
}

}  // namespace regatta
