#pragma once

#include <prometheus/counter.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

#include <string>
#include <vector>

#include "server/store/database/database.h"
#include "server/store/jobs/leases.h"
#include "server/store/jobs/settlements.h"

namespace regatta {

// What /metrics serves: counters and histograms of what this server did and, from one server at a time, the
// gauges of fleet_metrics.h. Any thread may call it.
class ServerMetrics {
 public:
  ServerMetrics(store::Database& database, std::string server_id);
  ~ServerMetrics();

  void Count(const store::Settlement& settlement);
  void CountFinishedRun(const std::string& workload, v1::RunState state);
  void TimeCall(const char* method, int status_code, Seconds time);
  void TimeDispatch(const store::Lease& lease, Seconds time);

  std::vector<prometheus::MetricFamily> Collect() const;

 private:
  store::Database& database_;
  std::string server_id_;
  prometheus::Registry registry_;
  prometheus::Family<prometheus::Counter>& finished_runs_;
  prometheus::Counter& lost_attempts_;
  prometheus::Family<prometheus::Counter>& spend_;
  prometheus::Family<prometheus::Counter>& calls_;
  prometheus::Family<prometheus::Histogram>& call_times_;
  prometheus::Histogram& queue_waits_;
  prometheus::Histogram& dispatch_times_;
  prometheus::Histogram& transaction_times_;
};

}  // namespace regatta
