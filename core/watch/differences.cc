#include "core/watch/differences.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/robust_statistics.h"
#include "core/metrics/quantity.h"
#include "core/metrics/values.h"
#include "core/types/params.h"

namespace regatta {
namespace {

constexpr double kNotableShare = 0.05;

v1::Difference MakeDifference(std::string_view name, std::string_view usual, std::string_view now) {
  v1::Difference difference;
  difference.set_name(name);
  difference.set_usual(usual);
  difference.set_now(now);
  return difference;
}

std::vector<v1::Difference> CompareEnvironments(const Params& before, const Params& after) {
  std::set<std::string> names;
  for (const Params* side : {&before, &after}) {
    for (const auto& entry : *side) names.insert(entry.first);
  }
  // These differ from run to run.
  for (const char* name : {"stopped_by", "memory_under_cgroup"}) names.erase(name);
  // An older result does not say what `tuned` chose, so nothing is known to have changed.
  if (!before.contains("tuned_as")) names.erase("tuned_as");
  std::vector<v1::Difference> differences;
  for (const std::string& name : names) {
    if (Lookup(before, name) != Lookup(after, name))
      differences.push_back(MakeDifference(name, Lookup(before, name), Lookup(after, name)));
  }
  return differences;
}

// Over its devices. Absent unless it has one with that reading.
std::optional<double> MeanReading(const v1::Result& result, const std::string& name) {
  double sum = 0;
  int count = 0;
  for (const v1::DeviceUse& use : result.devices()) {
    sum += ValueOf(use.metrics(), name).value_or(0);
    count += use.metrics().contains(name) ? 1 : 0;
  }
  return count > 0 ? std::optional(sum / count) : std::nullopt;
}

void CompareOperators(const v1::Result& before, const v1::Result& after, v1::Change& change) {
  constexpr std::size_t kShown = 5;
  std::map<std::string, std::pair<double, double>> times;
  for (const v1::CostCentre& centre : before.cost_centres()) times[centre.name()].first = centre.seconds();
  for (const v1::CostCentre& centre : after.cost_centres()) times[centre.name()].second = centre.seconds();
  std::vector<std::pair<double, std::string>> moves;
  for (const auto& [name, time] : times) {
    if (std::abs(time.second - time.first) > kNotableShare * time.first)
      moves.emplace_back(std::abs(time.second - time.first), name);
  }
  std::ranges::sort(moves, std::greater());
  moves.resize(std::min(moves.size(), kShown));
  const auto text = [](double seconds) { return seconds > 0 ? FormatQuantity(seconds, "s") : ""; };
  for (const auto& [move, name] : moves)
    *change.add_operators() = MakeDifference(name, text(times[name].first), text(times[name].second));
}

}  // namespace

std::string CauseOf(const v1::Result& before, const v1::Result& after) {
  std::vector<std::string> parts;
  const auto shown = [](const std::string& value) { return value.empty() ? "none" : value; };
  for (const v1::Difference& each : CompareEnvironments(before.environment(), after.environment()))
    parts.push_back(fmt::format("{}: {} to {}", each.name(), shown(each.usual()), shown(each.now())));
  return fmt::to_string(fmt::join(parts, "; "));
}

std::vector<v1::Difference> CompareConditions(std::span<const v1::Result* const> usual,
                                              const v1::Result& now) {
  std::vector<v1::Difference> differences;
  for (const v1::Flag& flag : now.flags()) {
    const auto has_it = [&](const v1::Result* each) {
      return std::ranges::count(each->flags(), flag.name(), &v1::Flag::name) > 0;
    };
    if (2 * std::ranges::count_if(usual, has_it) < std::ssize(usual))
      differences.push_back(MakeDifference(flag.name(), "", flag.detail()));
  }
  if (now.devices().empty()) return differences;
  const Metrics& readings = now.devices(0).metrics();
  for (const auto& [name, metric] : std::map<std::string, v1::Metric>(readings.begin(), readings.end())) {
    std::vector<double> values;
    for (const v1::Result* each : usual) {
      if (const std::optional<double> value = MeanReading(*each, name)) values.push_back(*value);
    }
    if (values.empty()) continue;
    const double median = Median(values);
    const double value = MeanReading(now, name).value_or(0);
    if (std::abs(value - median) > kNotableShare * (metric.unit() == "fraction" ? 1 : median))
      differences.push_back(
          MakeDifference(name, FormatQuantity(median, metric.unit()), FormatQuantity(value, metric.unit())));
  }
  return differences;
}

void Explain(const v1::Result& before, const v1::Result& after, v1::Change& change) {
  for (const auto& differences : {CompareEnvironments(before.environment(), after.environment()),
                                  CompareConditions(std::array{&before}, after)})
    change.mutable_differences()->Add(differences.begin(), differences.end());
  if (!before.cost_centres().empty() && !after.cost_centres().empty())
    CompareOperators(before, after, change);
}

}  // namespace regatta
