#include "core/watch/series_values.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/digest.h"
#include "base/partition.h"
#include "base/robust_statistics.h"
#include "core/metrics/definitions.h"
#include "core/metrics/direction.h"
#include "core/metrics/units.h"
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

bool IsDisturbed(const v1::Run* run) {
  constexpr std::array kTemporary = {"noisy-neighbour", "unsteady", "interrupted"};
  return std::ranges::any_of(run->result().flags(), [&](const v1::Flag& flag) {
    return std::ranges::count(kTemporary, flag.name()) > 0;
  });
}

std::string TimingOf(const v1::Run* run) { return Lookup(run->result().environment(), "timing"); }

// The speed comes first, and then the rest by name.
std::vector<std::string> WatchedMetrics(const v1::Result& result) {
  std::vector<std::string> names = {WatchedSpeed(result)};
  for (const auto& [name, metric] : result.metrics()) {
    const MetricDefinition* definition = FindDefinition(name);
    const bool watched =
        !metric.better().empty() || (definition != nullptr && definition->watched == Watched::kAlways);
    if (watched && name != names[0]) names.push_back(name);
  }
  std::sort(names.begin() + 1, names.end());
  return names;
}

void Read(const Repeats& repeats, const std::string& metric, std::vector<SeriesValue>& series_values) {
  SeriesValue measured{.point = PointOf(repeats[0]), .metric = metric};
  Repeats counted;
  std::vector<double> levels;
  Observation& observation = measured.observation;
  for (const v1::Run* run : repeats) {
    if (ValueOf(run->result().metrics(), metric).value_or(0) <= 0) continue;
    const v1::Metric& found = run->result().metrics().at(metric);
    if (counted.empty()) {
      measured.unit = found.unit();
      observation = {.doubtful = IsDoubtful(run),
                     .better = DirectionOf(metric, found),
                     .timing = TimingFor(metric, run->result())};
    }
    const std::optional<v1::Metric> converted = Convert(found, measured.unit);
    if (!converted) continue;
    counted.push_back(run);
    levels.push_back(ToLevel(converted->value(), observation.better));
  }
  if (counted.empty() || observation.better == Better::kNeither) return;
  observation.disturbed = 2 * std::ranges::count_if(counted, IsDisturbed) > std::ssize(counted);
  const double median = observation.level = Median(levels);
  measured.run =
      counted[std::ranges::min_element(levels, {}, [&](double level) { return std::abs(level - median); }) -
              levels.begin()];
  series_values.push_back(measured);
}

}  // namespace

std::string WatchedSpeed(const v1::Result& result) {
  for (const Watched watched : {Watched::kAlways, Watched::kAsSpeed}) {
    std::string name = SpeedMetric([&](const std::string& each) {
      return result.metrics().contains(each) && FindDefinition(each)->watched == watched;
    });
    if (!name.empty()) return name;
  }
  return "";
}

std::string TimingFor(const std::string& metric, const v1::Result& result) {
  const MetricDefinition* definition = FindDefinition(metric);
  return definition && definition->scores_model ? "" : Lookup(result.environment(), "timing");
}

double ToLevel(double value, Better better) {
  return better == Better::kLower ? std::log(value) : -std::log(value);
}

double FromLevel(double level, Better better) { return std::exp(better == Better::kLower ? level : -level); }

bool SeriesValue::ConvertTo(const std::string& other_unit) {
  const std::optional<double> factor = ConversionFactor(unit, other_unit);
  if (!factor) return false;
  observation.level += ToLevel(*factor, observation.better);
  unit = other_unit;
  return true;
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
    for (const std::string& metric : WatchedMetrics(repeats[0]->result()))
      Read(repeats, metric, series_values);
  }
  return series_values;
}

}  // namespace regatta
