#include "server/monitoring/server_metrics.h"

#include <absl/status/status.h>
#include <spdlog/spdlog.h>

#include "core/types/run_state.h"
#include "server/monitoring/fleet_metrics.h"
#include "server/store/fleet/fleet_counts.h"

namespace regatta {
namespace {

using Buckets = prometheus::Histogram::BucketBoundaries;

// Longer than the usual intervals between scrapes.
constexpr std::chrono::seconds kReportingTerm{75};

Buckets Latencies() { return {0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5, 10}; }

Buckets Waits() { return {0.01, 0.05, 0.1, 0.5, 2, 10, 60, 300, 1800, 7200, 43200}; }

prometheus::Family<prometheus::Counter>& Counters(prometheus::Registry& registry, const char* name,
                                                  const char* help) {
  return prometheus::BuildCounter().Name(name).Help(help).Register(registry);
}

prometheus::Family<prometheus::Histogram>& Histograms(prometheus::Registry& registry, const char* name,
                                                      const char* help) {
  return prometheus::BuildHistogram().Name(name).Help(help).Register(registry);
}

}  // namespace

ServerMetrics::ServerMetrics(store::Database& database, std::string server_id)
    : database_(database),
      server_id_(std::move(server_id)),
      finished_runs_(Counters(registry_, "regatta_runs_finished_total",
                              "Runs that this server brought to a final state.")),
      lost_attempts_(Counters(registry_, "regatta_attempts_lost_total",
                              "Attempts that this server found lost with their agent.")
                         .Add({})),
      spend_(Counters(registry_, "regatta_spend_usd_total",
                      "The cost of the attempts that this server ended, by whether they gave a result.")),
      calls_(Counters(registry_, "regatta_rpc_requests_total", "Unary calls that this server answered.")),
      call_times_(Histograms(registry_, "regatta_rpc_duration_seconds",
                             "From a unary call's arrival to its answer.")),
      queue_waits_(Histograms(registry_, "regatta_queue_wait_seconds",
                              "From a job's submission to the first start of one of its runs.")
                       .Add({}, Waits())),
      dispatch_times_(
          Histograms(registry_, "regatta_dispatch_duration_seconds", "How long it took to lease a run.")
              .Add({}, Latencies())),
      transaction_times_(Histograms(registry_, "regatta_database_transaction_duration_seconds",
                                    "With any wait for a connection or a lock.")
                             .Add({}, Latencies())) {
  for (const char* outcome : {"result", "none"}) spend_.Add({{"outcome", outcome}});
  database.Observe([this](Seconds time) { transaction_times_.Observe(time.count()); });
}

ServerMetrics::~ServerMetrics() {
  database_.Observe({});
  try {
    store::ClaimReporting(database_, server_id_, {});  // Lets another server report at once.
  } catch (const std::exception& error) {
    spdlog::warn("another server must wait to report on the fleet: {}", error.what());
  }
}

void ServerMetrics::Count(const store::Settlement& settlement) {
  if (settlement.attempt_reason == reason::kAgentLost) lost_attempts_.Increment();
  spend_.Add({{"outcome", settlement.state == v1::RUN_STATE_SUCCEEDED ? "result" : "none"}})
      .Increment(settlement.spend);
  if (IsFinal(settlement.state)) CountFinishedRun(settlement.workload, settlement.state);
  for (int i = 0; i < settlement.skipped; ++i) CountFinishedRun(settlement.workload, v1::RUN_STATE_SKIPPED);
}

void ServerMetrics::CountFinishedRun(const std::string& workload, v1::RunState state) {
  finished_runs_.Add({{"workload", workload}, {"state", StateName(state)}}).Increment();
}

void ServerMetrics::TimeCall(const char* method, int status_code, Seconds time) {
  calls_
      .Add({{"method", method},
            {"code", absl::StatusCodeToString(static_cast<absl::StatusCode>(status_code))}})
      .Increment();
  call_times_.Add({{"method", method}}, Latencies()).Observe(time.count());
}

void ServerMetrics::TimeDispatch(const store::Lease& lease, Seconds time) {
  dispatch_times_.Observe(time.count());
  if (lease.attempt.number() == 1) queue_waits_.Observe(lease.waited.count());
}

std::vector<prometheus::MetricFamily> ServerMetrics::Collect() const {
  Gauges gauges;
  bool reports = false;
  bool answered = true;
  try {
    reports = store::ClaimReporting(database_, server_id_, kReportingTerm);
    if (reports) gauges = DescribeFleet(database_);
  } catch (const std::exception& error) {
    spdlog::warn("a scrape went without the database: {}", error.what());
    answered = false;
  }
  gauges.Set("regatta_database_up", "Whether the database answered. If not, the fleet's gauges are absent.",
             {}, answered ? 1 : 0);
  gauges.Set("regatta_fleet_reporter", "Whether this is the one server that has the fleet's gauges.", {},
             reports && answered ? 1 : 0);
  std::vector<prometheus::MetricFamily> families = registry_.Collect();
  for (auto& entry : gauges.families) families.push_back(std::move(entry.second));
  return families;
}

}  // namespace regatta
