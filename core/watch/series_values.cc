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
#include "core/watch/points.h"

namespace regatta {
namespace {

// Zero has no logarithm.
constexpr double kStandsForZero = 1e-100;

using Repeats = std::vector<const v1::Run*>;

// A point that has one of these flags has it every time.
bool CastsDoubt(const v1::Flag& flag) {
  constexpr std::array kOfThePoint = {"launch-bound", "emulated-precision", "short-for-energy"};
  return std::ranges::count(kOfThePoint, flag.name()) == 0;
}

bool IsDoubtful(const v1::Run* run) { return std::ranges::any_of(run->result().flags(), CastsDoubt); }

std::string TimingOf(const v1::Run* run) { return Lookup(run->result().environment(), "timing"); }

void Read(const Repeats& repeats, const std::string& point, const std::string& metric,
          std::vector<SeriesValue>& series_values) {
  SeriesValue measured{.point = point, .metric = metric};
  Repeats counted;
  std::vector<double> levels;
  Observation& observation = measured.observation;
  for (const v1::Run* run : repeats) {
    if (!run->result().metrics().contains(metric)) continue;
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
    for (const v1::Flag& flag : run->result().flags()) {
      if (CastsDoubt(flag)) observation.flags.push_back(flag.name());
    }
    levels.push_back(ToLevel(converted->value(), observation.better));
  }
  if (counted.empty() || observation.better == Better::kNeither) return;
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

bool IsDisturbed(const v1::Run* run) {
  constexpr std::array kTemporary = {"noisy-neighbour", "unsteady", "interrupted"};
  return std::ranges::any_of(run->result().flags(), [&](const v1::Flag& flag) {
    return std::ranges::count(kTemporary, flag.name()) > 0;
  });
}

std::string TimingFor(const std::string& metric, const v1::Result& result) {
  const MetricDefinition* definition = FindDefinition(metric);
  return definition && definition->scores_model ? "" : Lookup(result.environment(), "timing");
}

std::vector<std::string> WatchedMetrics(const v1::Run& run) {
  const v1::Result& result = run.result();
  std::vector<std::string> names = {WatchedSpeed(result)};
  for (const auto& [name, metric] : result.metrics()) {
    const MetricDefinition* definition = FindDefinition(name);
    const bool watched =
        !metric.better().empty() || (definition != nullptr && definition->watched == Watched::kAlways);
    const bool named = std::ranges::count(run.task().command().metrics(), name, &v1::MetricPattern::name) > 0;
    if ((watched || (named && KnownDirection(name, metric))) && name != names[0]) names.push_back(name);
  }
  std::sort(names.begin() + 1, names.end());
  std::erase(names, "");
  return names;
}

double ToLevel(double value, Better better) {
  const double level = std::log(std::max(value, kStandsForZero));
  return better == Better::kLower ? level : -level;
}

double FromLevel(double level, Better better) {
  const double value = std::exp(better == Better::kLower ? level : -level);
  return value < 1e20 * kStandsForZero ? 0 : value;  // A change of unit may have scaled it.
}

bool SeriesValue::ConvertTo(const std::string& other_unit) {
  const std::optional<double> factor = ConversionFactor(unit, other_unit);
  if (!factor) return false;
  observation.level += ToLevel(*factor, observation.better);
  unit = other_unit;
  return true;
}

std::vector<SeriesValue> ExtractSeriesValues(std::span<const v1::Run> runs, const v1::JobSpec& spec) {
  Repeats results;
  for (const v1::Run& run : runs) {
    if (run.has_result() && run.node() == 0 && !run.task().has_contest()) results.push_back(&run);
  }
  std::vector<SeriesValue> series_values;
  for (Repeats& repeats : Partition(results, [&](const v1::Run* run) {
         return std::pair(run->machine(), PointName(run->task(), spec));
       })) {
    // The agent may have been upgraded between two repeats.
    const std::string timing = TimingOf(repeats.back());
    std::erase_if(repeats, [&](const v1::Run* run) { return TimingOf(run) != timing; });
    // If most repeats were disturbed, the others may have been too, without earning a flag.
    const bool disturbed = 2 * std::ranges::count_if(repeats, IsDisturbed) > std::ssize(repeats);
    const std::size_t first = series_values.size();
    if (!std::ranges::all_of(repeats, IsDoubtful)) std::erase_if(repeats, IsDoubtful);
    for (const std::string& metric : WatchedMetrics(*repeats[0]))
      Read(repeats, PointName(repeats[0]->task(), spec), metric, series_values);
    for (SeriesValue& each : std::span(series_values).subspan(first)) each.observation.disturbed = disturbed;
  }
  return series_values;
}

}  // namespace regatta
