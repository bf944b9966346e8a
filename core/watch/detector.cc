#include "core/watch/detector.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "base/robust_statistics.h"

namespace regatta {
namespace {

using Levels = google::protobuf::RepeatedField<double>;

// The level follows slow drift, so it comes from fewer ticks than the noise does.
constexpr int kTicksForLevel = 15;
constexpr int kTicksForNoise = 60;
constexpr int kTicksKeptSince = 7;
constexpr int kTicksToRecover = 2;
constexpr int kTicksToImprove = 4;

std::span<const double> Latest(const Levels& levels, int count) {
  return std::span(levels.data(), levels.size()).last(std::min(levels.size(), count));
}

void Append(Levels& levels, double level, int most) {
  levels.Add(level);
  if (levels.size() > most) levels.erase(levels.begin());
}

template <typename Names>
void AddMissing(const Names& names, google::protobuf::RepeatedPtrField<std::string>& list) {
  constexpr int kMostFlags = 100;
  for (const std::string& name : names) {
    if (list.size() < kMostFlags && std::ranges::count(list, name) == 0) *list.Add() = name;
  }
}

// Distances from the usual level.
struct Bounds {
  Bounds(const v1::Watch& watch, double min_change)
      : odd(std::max(2 * Noise(watch), 0.75 * std::log1p(min_change))),
        real(std::max(3 * Noise(watch), std::log1p(min_change))),
        large(std::max({8 * Noise(watch), std::log1p(min_change), 0.1})) {}

  double odd;
  double real;
  double large;
};

WatchEvent Enter(v1::Watch& watch, v1::Watch::Phase phase, WatchEvent event) {
  watch.set_phase(phase);
  if (phase == v1::Watch::PHASE_UNSPECIFIED) watch.clear_since();
  return event;
}

WatchEvent Learn(v1::Watch& watch, const Observation& observation) {
  if (observation.rerun) return WatchEvent::kNone;
  if (observation.doubtful) {
    watch.add_flagged(observation.level);
    AddMissing(observation.flags, *watch.mutable_flagged_with());
    if (watch.flagged_size() < kFewestInBaseline) return WatchEvent::kNone;
    // A series that is always flagged would otherwise never have a baseline.
    AddMissing(watch.flagged_with(), *watch.mutable_usual_flags());
    for (const double level : watch.flagged()) Append(*watch.mutable_baseline(), level, kTicksForNoise);
  } else {
    Append(*watch.mutable_baseline(), observation.level, kTicksForNoise);
  }
  watch.clear_flagged();
  watch.clear_flagged_with();
  return WatchEvent::kJoinedBaseline;
}

WatchEvent JudgeReruns(v1::Watch& watch, const Observation& reruns, const Bounds& bounds) {
  if (watch.phase() != v1::Watch::PHASE_SUSPECT) return WatchEvent::kNone;
  const double distance = reruns.level - UsualLevel(watch);
  if (distance <= bounds.odd) return Enter(watch, v1::Watch::PHASE_UNSPECIFIED, WatchEvent::kNone);
  // The reruns' level replaces that of the suspect tick, which was singled out for being bad and so
  // overstates the change.
  watch.set_since(watch.since_size() - 1, reruns.level);
  const bool lasted = watch.since_size() > 1 && NewLevel(watch) - UsualLevel(watch) > bounds.real;
  return (distance > bounds.large && !reruns.disturbed) || lasted
             ? Enter(watch, v1::Watch::PHASE_CONFIRMED, WatchEvent::kConfirmed)
             : Enter(watch, v1::Watch::PHASE_LIKELY, WatchEvent::kNone);
}

WatchEvent JudgeRecovery(v1::Watch& watch, const Observation& tick, const Bounds& bounds) {
  const double near =
      UsualLevel(watch) +
      std::min(bounds.real, std::max((NewLevel(watch) - UsualLevel(watch)) / 2, bounds.odd / 2));
  Append(*watch.mutable_since(), tick.level, kTicksKeptSince);
  const bool back = std::ranges::max(Latest(watch.since(), kTicksToRecover)) < near;
  return back ? Enter(watch, v1::Watch::PHASE_UNSPECIFIED, WatchEvent::kRecovered) : WatchEvent::kNone;
}

WatchEvent JudgeWorse(v1::Watch& watch, const Observation& tick, const Bounds& bounds) {
  if (watch.phase() == v1::Watch::PHASE_BETTER) watch.clear_since();
  Append(*watch.mutable_since(), tick.level, kTicksKeptSince);
  if (watch.phase() != v1::Watch::PHASE_LIKELY)
    return Enter(watch, v1::Watch::PHASE_SUSPECT, WatchEvent::kRerun);
  if (NewLevel(watch) - UsualLevel(watch) > bounds.real)
    return Enter(watch, v1::Watch::PHASE_CONFIRMED, WatchEvent::kConfirmed);
  return Learn(watch, tick);  // The change is too small to confirm, and may be drift.
}

WatchEvent JudgeBetter(v1::Watch& watch, const Observation& tick) {
  if (tick.doubtful) return WatchEvent::kNone;
  if (watch.phase() != v1::Watch::PHASE_BETTER) watch.clear_since();
  watch.set_phase(v1::Watch::PHASE_BETTER);
  watch.add_since(tick.level);
  if (watch.since_size() < kTicksToImprove) return WatchEvent::kNone;
  Accept(watch);
  return WatchEvent::kJoinedBaseline;
}

}  // namespace

WatchEvent Observe(v1::Watch& watch, Observation observation, double min_change) {
  const bool reversed = !watch.better().empty() && watch.better() != ToText(observation.better);
  if (reversed || observation.timing != watch.timing()) watch.Clear();
  watch.set_timing(observation.timing);
  watch.set_better(ToText(observation.better));
  const auto is_usual = [&](const std::string& flag) {
    return std::ranges::count(watch.usual_flags(), flag) > 0;
  };
  if (!observation.flags.empty() && std::ranges::all_of(observation.flags, is_usual))
    observation.doubtful = observation.disturbed = false;
  if (watch.baseline_size() < kFewestInBaseline) return Learn(watch, observation);
  const Bounds bounds(watch, min_change);
  if (observation.rerun) return JudgeReruns(watch, observation, bounds);
  if (watch.phase() == v1::Watch::PHASE_CONFIRMED) return JudgeRecovery(watch, observation, bounds);
  const double distance = observation.level - UsualLevel(watch);
  if (distance > bounds.odd) return JudgeWorse(watch, observation, bounds);
  if (distance < -bounds.real) return JudgeBetter(watch, observation);
  return Enter(watch, v1::Watch::PHASE_UNSPECIFIED, Learn(watch, observation));
}

WatchEvent ObserveAbsence(v1::Watch& watch, bool rerun, bool failed) {
  if (watch.absence_reported() || (rerun && watch.absences() == 0)) return WatchEvent::kNone;
  watch.set_absences(watch.absences() + 1);
  watch.set_absence_reported(watch.absences() > 1);
  if (watch.absence_reported()) return WatchEvent::kConfirmed;
  return failed ? WatchEvent::kRerun : WatchEvent::kNone;
}

WatchEvent ObservePresence(v1::Watch& watch) {
  const bool reported = watch.absence_reported();
  watch.clear_absences();
  watch.clear_absence_reported();
  return reported ? WatchEvent::kRecovered : WatchEvent::kNone;
}

void Accept(v1::Watch& watch) {
  if (watch.since().empty()) return;
  const double shift = NewLevel(watch) - UsualLevel(watch);
  for (double& level : *watch.mutable_baseline()) level += shift;
  Enter(watch, v1::Watch::PHASE_UNSPECIFIED, WatchEvent::kNone);
}

double UsualLevel(const v1::Watch& watch) { return Median(Latest(watch.baseline(), kTicksForLevel)); }

double Noise(const v1::Watch& watch) { return RobustSpread(Latest(watch.baseline(), kTicksForNoise)); }

double NewLevel(const v1::Watch& watch) { return Median(Latest(watch.since(), kTicksKeptSince)); }

}  // namespace regatta
