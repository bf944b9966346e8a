#pragma once

#include <cstdint>
#include <string>

#include "regatta/v1/finding.pb.h"

namespace regatta {

// Results without a flag that a series needs before it is judged.
inline constexpr int kFewestInBaseline = 5;
inline constexpr int kReruns = 3;

// The median of a series' repeats in one job.
struct Observation {
  double level = 0;  // As in Watch.
  bool doubtful = false;
  bool rerun = false;
  std::string timing;  // As in Watch.
};

enum class WatchEvent : std::uint8_t { kNone, kJoinedBaseline, kRerun, kConfirmed, kRecovered };

// Holds an observation against its series' own noise. `min_change` is a share.
//
// A worse tick is run again. Reruns share their night's troubles, such as a neighbour, so they settle only a
// large change, and a small one must last until the next tick too.
//
// An observation that was timed differently from the baseline cannot be held against it, and starts a new
// one. That is never a recovery.
WatchEvent Observe(v1::Watch& watch, const Observation& observation, double min_change);

// Makes the level since the change the baseline, with the noise that is known.
void Accept(v1::Watch& watch);

// These need a baseline, and the last a change too.
double UsualLevel(const v1::Watch& watch);
double Noise(const v1::Watch& watch);
double NewLevel(const v1::Watch& watch);

}  // namespace regatta
