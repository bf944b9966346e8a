#include "core/compare/ranking.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <ranges>

#include "core/metrics/summary.h"
#include "core/metrics/values.h"
#include "core/results/cost.h"
#include "core/types/params.h"

namespace regatta {
namespace {

// The software stack can hide the hardware, so a ranking says where these differ.
constexpr std::array kSettings = {"dtype",   "tf32",         "mode",         "data",   "weights",
                                  "runtime", "math_library", "energy_scope", "timing", "origin"};

// What was in effect, or else what was asked for.
std::string SettingOf(const v1::Run& run, const std::string& name) {
  if (name == "origin")
    return run.imported_from().empty() ? "measured here" : "imported from " + run.imported_from();
  const std::string effective = Lookup(run.result().environment(), name);
  // How another tool timed its steps is unknown, and a CPU has no queue for it to matter to.
  if (name == "timing" && effective.empty()) {
    const bool is_ours = run.imported_from().empty() || run.imported_from() == "regatta";
    return is_ours && run.task().device() != "cpu" ? "single steps" : "";
  }
  return effective.empty() ? Lookup(run.task().params(), name) : effective;
}

bool Differ(const Entrant& a, const Entrant& b, const std::string& setting) {
  const std::string first = SettingOf(*a.runs[0], setting);
  const std::string second = SettingOf(*b.runs[0], setting);
  return !first.empty() && !second.empty() && first != second;
}

void NoteMismatches(const Field& field, const std::string& by, Notes& notes) {
  std::map<std::string, std::set<std::string>> values;
  for (const Entrant& entrant : field) {
    if (const v1::Metric* metric = entrant.Find(by)) values["unit"].insert(metric->unit());
    for (const v1::Run* run : entrant.runs) {
      for (const char* setting : kSettings) values[setting].insert(SettingOf(*run, setting));
    }
  }
  for (auto& [setting, found] : values) {
    found.erase("");
    if (found.size() < 2) continue;
    notes.insert(fmt::format("The {} rows differ in {}: {}.", field[0].row.workload(), setting,
                             fmt::join(found, "; ")));
  }
}

// Larger is better.
double Merit(const Entrant& entrant, const std::string& by) {
  const v1::Metric& metric = *entrant.Find(by);
  return LowerIsBetter(by, metric.unit()) ? 1 / metric.value() : metric.value();
}

bool HasMerit(const Entrant& entrant, const std::string& by) {
  return entrant.Find(by) != nullptr && entrant.Find(by)->value() > 0;
}

void MarkFrontier(Field& field) {
  const std::string speed = SpeedMetric(field);
  std::vector<std::optional<double>> costs;
  costs.reserve(field.size());
  for (const Entrant& entrant : field) costs.push_back(CostOfWork(entrant, speed));
  for (std::size_t i = 0; i < field.size(); ++i) {
    const auto beats = [&](std::size_t rival) {
      if (!costs[rival] || costs[rival] > costs[i] || !AreCommensurate(field[rival], field[i], speed))
        return false;
      const double advantage = Advantage(field[rival], field[i], speed);
      return advantage > 1 || (advantage == 1 && costs[rival] < costs[i]);
    };
    field[i].row.set_frontier(costs[i] &&
                              std::ranges::none_of(std::views::iota(std::size_t{0}, field.size()), beats));
  }
}

}  // namespace

std::string SpeedMetric(const Field& field) {
  for (const char* name : {"time_to_target", "throughput", "epoch_time", "latency_p90", "total_time"}) {
    if (std::ranges::any_of(field, [&](const Entrant& each) { return each.Find(name) != nullptr; }))
      return name;
  }
  return "throughput";
}

void Rank(Field& field, const std::string& by, const std::string& baseline, Notes& notes) {
  std::ranges::stable_sort(field, [&](const Entrant& a, const Entrant& b) { return RanksAhead(a, b, by); });
  NoteMismatches(field, by, notes);
  MarkFrontier(field);
  const Entrant* base = FindBaseline(field, by, baseline);
  if (base == nullptr) return;
  for (Entrant& entrant : field) {
    for (const char* setting : kSettings) {
      if (Differ(entrant, *base, setting)) entrant.row.add_mismatches(setting);
    }
    if (!AreCommensurate(entrant, *base, by)) continue;
    (*entrant.row.mutable_metrics())["speedup"] = ToMetric({.value = Advantage(entrant, *base, by)}, "x");
  }
}

bool RanksAhead(const Entrant& a, const Entrant& b, const std::string& by) {
  const v1::Metric* first = a.Find(by);
  const v1::Metric* second = b.Find(by);
  if (first == nullptr || second == nullptr) return first != nullptr && second == nullptr;
  if (first->unit() != second->unit()) return first->unit() < second->unit();
  return LowerIsBetter(by, first->unit()) ? first->value() < second->value()
                                          : first->value() > second->value();
}

std::optional<double> CostOfWork(const Entrant& entrant, const std::string& speed) {
  if (!entrant.row.has_price() || !HasMerit(entrant, speed)) return std::nullopt;
  return HourlyRate(entrant.row.price(), entrant.row.portion()) / Merit(entrant, speed);
}

const Entrant* FindBaseline(const Field& ranked, const std::string& by, const std::string& baseline) {
  for (const Entrant& entrant : ranked | std::views::reverse) {
    if (HasMerit(entrant, by) && (baseline.empty() || entrant.row.machine() == baseline)) return &entrant;
  }
  return nullptr;
}

bool AreCommensurate(const Entrant& a, const Entrant& b, const std::string& by) {
  return HasMerit(a, by) && HasMerit(b, by) && a.Find(by)->unit() == b.Find(by)->unit() &&
         (!Differ(a, b, "tf32") || Differ(a, b, "dtype"));
}

double Advantage(const Entrant& a, const Entrant& b, const std::string& by) {
  return Merit(a, by) / Merit(b, by);
}

}  // namespace regatta
