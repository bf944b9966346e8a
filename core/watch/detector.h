#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/metrics/better.h"
#include "regatta/v1/finding.pb.h"

namespace regatta {

// Results that a series needs before it is judged.
inline constexpr int kFewestInBaseline = 5;
inline constexpr int kReruns = 3;

// The median of a series' repeats in one job.
struct Observation {
  double level = 0;        // As in Watch.
  bool doubtful = false;   // It has a flag, so it cannot be part of a baseline.
  bool disturbed = false;  // A flag says that something temporary, such as another program, slowed it down.
  bool rerun = false;
  Better better = Better::kHigher;
  std::string timing;              // As in Watch.
  std::vector<std::string> flags;  // Those that make it doubtful.
};

enum class WatchEvent : std::uint8_t { kNone, kJoinedBaseline, kRerun, kConfirmed, kRecovered };

// Compares an observation with its series' baseline and noise, and updates the series. `min_change` is a
// share.
//
// A worse tick is run again. Reruns happen the same night, and a temporary cause such as a noisy neighbour
// affects them too. So they confirm only a large change, and only if no flag says that they were disturbed.
// Any other change must also show at the next tick.
//
// An observation with another timing method or direction than the baseline starts a new baseline. That never
// counts as a recovery.
WatchEvent Observe(v1::Watch& watch, Observation observation, double min_change);

// Notes a tick, or its reruns, that gave the series no value. If the runs failed, they are repeated at once.
// The absence is confirmed when that gives no value either, or else at the next tick.
WatchEvent ObserveAbsence(v1::Watch& watch, bool rerun, bool failed);

// Notes that the series has a value. It is kRecovered if its absence had been confirmed.
WatchEvent ObservePresence(v1::Watch& watch);

// Makes the level since the change the new baseline, and keeps the estimate of the noise.
void Accept(v1::Watch& watch);

// These need a baseline. NewLevel also needs at least one level since a change.
double UsualLevel(const v1::Watch& watch);
double Noise(const v1::Watch& watch);
double NewLevel(const v1::Watch& watch);

}  // namespace regatta
