#include "core/watch/outliers.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/partition.h"
#include "base/robust_statistics.h"
#include "core/metrics/units.h"
#include "core/plan/devices.h"
#include "core/types/params.h"
#include "core/watch/differences.h"
#include "core/watch/series_values.h"

namespace regatta {
namespace {

constexpr std::size_t kFewestPeers = 2;
constexpr double kSpreads = 4;
// Healthy cards of one model differ by a few percent.
constexpr double kSmallestLag = 0.05;

std::string PeerKey(const SeriesValue& measured) {
  const v1::Run& run = *measured.run;
  std::string key = fmt::format("{} {} {:?} {} {} {}", KindOf(run.task().device()), run.task().workload(),
                                FormatParams(run.task().params()), measured.metric,
                                DescribeUnit(measured.unit).base + ToText(measured.observation.better),
                                run.result().devices().empty() ? "" : run.result().devices(0).model());
  for (const char* name : {"accelerator", "runtime", "driver", "math_library", "threads", "tf32", "timing"})
    key += "\n" + Lookup(run.result().environment(), name);
  return key;
}

void Search(const std::vector<SeriesValue>& alike, OutlierSearch& search) {
  // A device is compared with its peers' median and spread, computed without it. Among more devices than
  // this, leaving one out changes little, so those of all devices are used.
  constexpr std::size_t kFew = 50;
  std::vector<double> levels;
  std::vector<const v1::Result*> results;
  for (const SeriesValue& each : alike) {
    levels.push_back(each.observation.level);
    results.push_back(&each.run->result());
  }
  const std::pair overall(Median(levels), RobustSpread(levels));
  for (std::ptrdiff_t i = 0; const SeriesValue& each : alike) {
    std::vector<double> others = alike.size() <= kFew ? levels : std::vector<double>();
    if (!others.empty()) others.erase(others.begin() + i);
    const auto [usual, spread] = others.empty() ? overall : std::pair(Median(others), RobustSpread(others));
    if (each.observation.level - usual > std::max(kSpreads * spread, kSmallestLag)) {
      std::vector<const v1::Result*> peers = results;
      peers.erase(peers.begin() + i);
      search.outliers.push_back({.run = each.run,
                                 .metric = each.metric,
                                 .unit = each.unit,
                                 .value = FromLevel(each.observation.level, each.observation.better),
                                 .usual = FromLevel(usual, each.observation.better),
                                 .spread = spread,
                                 .peers = static_cast<int>(peers.size()),
                                 .evidence = CompareConditions(peers, each.run->result())});
    }
    ++i;
  }
}

}  // namespace

std::string Outlier::Device() const {
  return run->result().devices_size() == 1 ? run->result().devices(0).name() : run->task().device();
}

OutlierSearch FindOutliers(std::span<const v1::Run> runs) {
  std::vector<SeriesValue> speeds = ExtractSeriesValues(runs);
  std::erase_if(speeds, [](const SeriesValue& measured) {
    return measured.metric != WatchedSpeed(measured.run->result());
  });
  OutlierSearch search;
  for (std::vector<SeriesValue>& alike : Partition(speeds, PeerKey)) {
    for (SeriesValue& each : alike) each.ConvertTo(alike[0].unit);
    (alike.size() > kFewestPeers ? search.compared : search.without_peers) += static_cast<int>(alike.size());
    if (alike.size() > kFewestPeers) Search(alike, search);
  }
  return search;
}

}  // namespace regatta
