#include "present/text/curves_view.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "core/metrics/quantity.h"
#include "core/telemetry/curve.h"
#include "present/text/table.h"

namespace regatta {
namespace {

constexpr int kColumns = 40;
constexpr int kFewestSamples = 3;

std::string PhaseLine(const v1::Telemetry& telemetry, double seconds) {
  std::string line;
  for (int column = 0; column < kColumns; ++column) {
    std::string_view phase;
    for (const v1::Telemetry::Phase& each : telemetry.phases()) {
      if (each.seconds() <= (column + 0.5) * seconds / kColumns) phase = each.name();
    }
    const char* other = phase == "asleep" ? "z" : "·";
    line += phase == "measure" ? "─" : other;
  }
  return line;
}

}  // namespace

std::string Sparkline(const TelemetryCurve& curve, double seconds, int columns) {
  constexpr std::array kLevels = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const int count = std::min(curve.seconds_size(), curve.samples_size());
  if (count < 2 || seconds <= 0) return "";
  std::vector<double> intervals;
  for (int i = 1; i < count; ++i) intervals.push_back(curve.seconds(i) - curve.seconds(i - 1));
  std::ranges::sort(intervals);
  const double reach = 3 * intervals[(intervals.size() - 1) * 3 / 4];
  const double highest = std::ranges::max(curve.samples());

  std::string line;
  for (int column = 0, next = 0; column < columns; ++column) {
    const double end = (column + 1) * seconds / columns;
    double sum = 0;
    int taken = 0;
    for (; next < count && curve.seconds(next) <= end; ++next, ++taken) sum += curve.samples(next);
    // A column without a sample of its own belongs to the next one's interval, if that is near.
    if (taken == 0 && (next == count || next == 0 || curve.seconds(next) - end > reach)) {
      line += " ";
      continue;
    }
    const double level = taken > 0 ? sum / taken : curve.samples(next);
    const double share = highest > 0 ? level / highest : 0;
    line += kLevels.at(std::clamp(static_cast<int>(std::lround(share * 7)), 0, 7));
  }
  return line;
}

std::string RenderCurves(const v1::Run& run, const v1::Telemetry& telemetry, const Screen& screen) {
  double seconds = 0;
  std::vector<const TelemetryCurve*> shown;
  for (const TelemetryCurve& curve : telemetry.series()) {
    if (curve.device().starts_with("core:") ||
        std::min(curve.samples_size(), curve.seconds_size()) < kFewestSamples)
      continue;
    seconds = std::max<double>(seconds, *curve.seconds().rbegin());
    shown.push_back(&curve);
  }
  if (shown.empty()) return "";

  Table table;
  const std::string names = fmt::format("run {}, {}", run.id(), FormatQuantity(seconds, "s"));
  table.StartRow();
  table.Set(names, {"measured", Tone::kFaint});
  table.Set("#curve", {PhaseLine(telemetry, seconds), Tone::kFaint});
  for (const TelemetryCurve* curve : shown) {
    table.StartRow();
    table.Set(names, {curve->device() + " " + curve->metric()});
    table.Set("#curve", {Sparkline(*curve, seconds, kColumns), Tone::kAccent});
    table.SetNumber("highest", FormatQuantity(std::ranges::max(curve->samples()), curve->unit()));
  }
  return "\n" + table.Render(screen, 2);
}

}  // namespace regatta
