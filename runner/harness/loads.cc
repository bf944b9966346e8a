// The part of Harness that serves an open loop of requests, from a queue and in batches.

#include <algorithm>
#include <cmath>

#include "base/standard/rate_search.h"
#include "runner/harness/failure.h"
#include "runner/harness/harness.h"

namespace regatta::runner {
namespace {

constexpr int kWarmUpsOfABatch = 3;  // TorchScript optimises in the second call with a shape.

// A search starts at this share of the rate of full batches.
constexpr double kFirstShareOfCapacity = 0.5;

// An accelerator takes hardly longer for a padded batch. A CPU would spend as much on the padding as on a
// request, so there the requests beyond a size wait for the next step.
std::int64_t SizeFor(std::int64_t waiting, const std::vector<std::int64_t>& sizes, bool pads) {
  const auto size = std::ranges::lower_bound(sizes, waiting);
  return *size == waiting || pads || size == sizes.begin() ? *size : *(size - 1);
}

}  // namespace

void Harness::ServeLoads(const OpenLoop& load, Batching& batching) {
  const Seconds before = last_lap_;
  const std::vector<std::int64_t> sizes = batching.PrepareBatches();
  for (const std::int64_t size : sizes) {
    for (int i = 0; i < kWarmUpsOfABatch; ++i) {
      batching.Serve(size);
      step_time_ = Lap();
    }
  }
  events_.Metric("warmup_time", (warmup_.elapsed() + last_lap_ - before).count(), "s");

  if (load.rate) {
    LoadReport report = ServeLoad(load, *load.rate, batching, sizes);
    report.params["rate"] = load.rate_text;
    events_.Load(report);
    return;
  }
  const RateSearch search = SearchForHighestRate(
      kFirstShareOfCapacity * static_cast<double>(sizes.back()) / step_time_.count(), stopping_.precision,
      [&](double rate) { return ServeLoad(load, rate, batching, sizes); },
      [&](const LoadReport& report) { events_.Load(report); });
  if (!search.found) throw Failure(kLimitsMissed, search.summary);
  for (const LoadMetric& metric : search.metrics) events_.Metric(metric.name, metric.value, metric.unit);
  for (const LoadFlag& flag : search.flags) events_.Flag(flag.name, flag.detail, flag.remedy);
  events_.Assumptions({search.summary});
}

// The queue is the requests that are due and not yet served, so one thread is enough.
LoadReport Harness::ServeLoad(const OpenLoop& load, double rate, Batching& batching,
                              const std::vector<std::int64_t>& sizes) {
  std::optional<double> duration;
  if (stopping_.duration) duration = stopping_.duration->count();
  const std::int64_t count =
      load.requests.value_or(RequestsAtRate(rate, duration, step_time_.count(), load.limits));
  const std::vector<double> due = ArrivalTimes(count, rate, /*poisson=*/true, load.seed);
  std::vector<RequestTimes> requests;
  requests.reserve(count);
  double work = 0;
  double steps = 0;

  events_.Progress("measure", 0, Text("rate=", rate));
  Lap();
  const Seconds start = last_lap_;
  for (auto next = due.begin(); next != due.end();) {
    const auto last = next + std::min<std::int64_t>(sizes.back(), due.end() - next);
    const double fills_at = last - next == sizes.back() ? *(last - 1) : INFINITY;
    const Seconds ready = start + Seconds(std::min(fills_at, *next + load.max_wait.count()));
    if (const Seconds now = hooks_.now(); now < ready) hooks_.wait(ready - now);

    const std::int64_t waiting = std::upper_bound(next + 1, last, (hooks_.now() - start).count()) - next;
    const std::int64_t size = SizeFor(waiting, sizes, /*pads=*/static_cast<bool>(hooks_.end_step));
    const std::int64_t served = std::min(size, waiting);
    work += batching.Serve(size).amount * static_cast<double>(served) / static_cast<double>(size);
    ++steps;
    Lap();
    for (const auto end = next + served; next != end; ++next)
      requests.push_back({.due = *next, .succeeded = true, .latency = (last_lap_ - start).count() - *next});
    if (ProgressIsDue())
      events_.Progress("measure", static_cast<double>(requests.size()) / static_cast<double>(count),
                       Text("rate=", rate));
  }
  events_.Progress("check");

  LoadReport report = SummarizeLoad(requests, load.limits, /*open_loop=*/true);
  report.metrics.push_back({"throughput", work / report.seconds, unit_});
  report.metrics.push_back({"mean_batch", static_cast<double>(count) / steps, "count"});
  log_ << Text("rate=", rate, ": ", count, " requests in ", FormatLatency(report.seconds),
               report.why_missed.empty() ? "" : "; ", report.why_missed, "\n");
  return report;
}

}  // namespace regatta::runner
