#pragma once

#include <prometheus/metric_family.h>

#include <map>
#include <string>
#include <vector>

#include "server/store/database/database.h"

namespace regatta {

struct Gauges {
  using Labels = std::vector<prometheus::ClientMetric::Label>;

  void Set(const std::string& name, const char* help, Labels labels, double value);

  std::map<std::string, prometheus::MetricFamily> families;
};

// Read afresh for each scrape, so that series which no longer exist disappear.
Gauges DescribeFleet(store::Database& database);

}  // namespace regatta
