#include "core/watch/series_values.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/digest.h"
#include "base/partition.h"
#include "base/robust_statistics.h"
#include "core/metrics/values.h"
#include "core/types/params.h"

namespace regatta {
namespace {

using Repeats = std::vector<const v1::Run*>;

std::string PointOf(const v1::Run* run) {
  const v1::Task& task = run->task();
  const v1::Stopping& stopping = task.stopping();
  return Sha256(fmt::format("{} {} {:?} {}.{} {} {} {}", task.device(), task.workload(),
                            FormatParams(task.params()), stopping.duration().seconds(),
                            stopping.duration().nanos(), stopping.precision(), stopping.until().metric(),
                            stopping.until().value()));
}

// A point that has one of these flags has it every time, and would never get a baseline if they counted.
bool IsDoubtful(const v1::Run* run) {
  constexpr std::array kOfThePoint = {"launch-bound", "emulated-precision", "short-for-energy"};
  return std::ranges::any_of(run->result().flags(), [&](const v1::Flag& flag) {
    return std::ranges::count(kOfThePoint, flag.name()) == 0;
  });
}

std::string TimingOf(const v1::Run* run) { return Lookup(run->result().environment(), "timing"); }

void Read(const Repeats& repeats, const std::string& metric, std::vector<SeriesValue>& series_values) {
  SeriesValue measured{.point = PointOf(repeats[0]), .metric = metric};
  Repeats counted;
  std::vector<double> levels;
  for (const v1::Run* run : repeats) {
    if (ValueOf(run->result().metrics(), metric).value_or(0) <= 0) continue;
    const v1::Metric& found = run->result().metrics().at(metric);
    if (counted.empty()) measured.unit = found.unit();
    if (found.unit() != measured.unit) continue;
    counted.push_back(run);
    levels.push_back(ToLevel(found.value(), metric, measured.unit));
  }
  if (counted.empty()) return;
  const double median = Median(levels);
  measured.observation = {
      .level = median, .doubtful = IsDoubtful(counted[0]), .timing = TimingFor(metric, counted[0]->result())};
  measured.run =
      counted[std::ranges::min_element(levels, {}, [&](double level) { return std::abs(level - median); }) -
              levels.begin()];
  series_values.push_back(measured);
}

}  // namespace

std::string SpeedOf(const v1::Result& result) {
  for (const char* name : {"throughput", "time_to_target", "epoch_time", "total_time"}) {
    if (result.metrics().contains(name)) return name;
  }
  return "";
}

std::string TimingFor(const std::string& metric, const v1::Result& result) {
  return metric == "val_accuracy" ? "" : Lookup(result.environment(), "timing");
}

double ToLevel(double value, const std::string& metric, const std::string& unit) {
  return LowerIsBetter(metric, unit) ? std::log(value) : -std::log(value);
}

double FromLevel(double level, const std::string& metric, const std::string& unit) {
  return std::exp(LowerIsBetter(metric, unit) ? level : -level);
}

std::vector<SeriesValue> ExtractSeriesValues(std::span<const v1::Run> runs) {
  Repeats results;
  for (const v1::Run& run : runs) {
    if (run.has_result() && run.node() == 0 && !run.task().has_contest()) results.push_back(&run);
  }
  std::vector<SeriesValue> series_values;
  for (Repeats& repeats :
       Partition(results, [](const v1::Run* run) { return std::pair(run->machine(), PointOf(run)); })) {
    // The agent may have been upgraded between two repeats.
    const std::string timing = TimingOf(repeats.back());
    std::erase_if(repeats, [&](const v1::Run* run) { return TimingOf(run) != timing; });
    if (!std::ranges::all_of(repeats, IsDoubtful)) std::erase_if(repeats, IsDoubtful);
    for (const std::string& metric :
         {SpeedOf(repeats[0]->result()), std::string("val_accuracy"), std::string("peak_allocated_memory")})
      Read(repeats, metric, series_values);
  }
  return series_values;
}

}  // namespace regatta
