#pragma once

#include <prometheus/collectable.h>
#include <prometheus/counter.h>
#include <prometheus/family.h>
#include <prometheus/metric_family.h>

#include <string>
#include <vector>

#include "server/store/database.h"
#include "server/store/leases.h"

namespace regatta {

// What /metrics serves. Gauges describe the whole fleet and are read from the database at each scrape, so
// series that no longer exist disappear. Counters cover what this server did. Any thread may call it.
class Metrics final : public prometheus::Collectable {
 public:
  explicit Metrics(store::Database& database);

  void Count(const store::Settlement& settlement);
  void CountFinishedRun(const std::string& workload, v1::RunState state);

  std::vector<prometheus::MetricFamily> Collect() const override;

 private:
  store::Database& database_;
  prometheus::Family<prometheus::Counter> finished_runs_;
  prometheus::Family<prometheus::Counter> lost_attempts_;
};

}  // namespace regatta
