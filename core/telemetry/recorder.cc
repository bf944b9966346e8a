#include "core/telemetry/recorder.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "core/telemetry/curve.h"
#include "core/types/limits.h"

namespace regatta {
namespace {

using namespace std::chrono_literals;

constexpr int kPoints = 1024;
constexpr int kPointsOfACore = 128;
constexpr std::size_t kMostTracks = 1024;
constexpr std::size_t kMostPhases = 4096;
constexpr Seconds kShortestSleep = 1s;
// A probe that was silent for longer says nothing about the time between.
constexpr Seconds kLongestInterval = 15s;
constexpr double kFewestCovered = 0.5;
constexpr double kMostWatts = 20'000;

Seconds SleepBetween(Instant from, Instant to) {
  return (to.elapsed - from.elapsed) - (to.awake - from.awake);
}

bool IsMemory(const Sample& sample) {
  return sample.quantity.name == quantity::kMemory.name ||
         sample.quantity.name == quantity::kProcessMemory.name;
}

bool IsMeanOverWindow(const Sample& sample) {
  return sample.window > Seconds::zero() && sample.quantity.name != quantity::kEnergy.name;
}

}  // namespace

Recorder::Recorder(Instant start) : start_(start), last_(start), measured_{{start.awake, Seconds::max()}} {
  Mark(phase_, start.elapsed);
}

void Recorder::EnterPhase(const std::string& name, Instant now) {
  Advance(now);
  if (!std::exchange(told_a_phase_, true)) {
    phase_ = "setup";
    phases_.front().set_name(phase_);
    measured_.clear();
    for (auto& [key, track] : tracks_) {
      track.whole = {};
      track.by_stretch.clear();
    }
  }
  if (name == phase_) return;
  if (phase_ == "measure") measured_.back().end = now.awake;
  if (name == "measure" && measured_.size() < kMostPhases) measured_.push_back({now.awake, now.awake});
  if (name == "measure") measured_.back().end = Seconds::max();
  phase_ = name;
  Mark(name, now.elapsed);
}

void Recorder::Add(const Samples& samples, Instant now) {
  Advance(now);
  for (const Sample& sample : samples) {
    const std::pair key(sample.device, sample.quantity.name);
    auto found = tracks_.find(key);
    if (!std::isfinite(static_cast<float>(sample.value)) || sample.value < 0 ||
        (found == tracks_.end() && tracks_.size() == kMostTracks)) {
      ++dropped_;
      continue;
    }
    if (found == tracks_.end()) {
      const CurveBuilder curve(sample.device.starts_with("core:") ? kPointsOfACore : kPoints);
      found =
          tracks_
              .emplace(
                  key,
                  Track{.quantity = sample.quantity, .curve = curve, .first = sample.value, .last_time = now})
              .first;
    } else if (!IsMeanOverWindow(sample)) {
      Integrate(found->second, sample, now);
    }
    Track& track = found->second;
    if (IsMeanOverWindow(sample)) IntegrateWindow(track, sample, now);
    track.longest_window = std::max(track.longest_window, sample.window);
    if (phase_ != "tune" || !IsMemory(sample)) track.peak = std::max(track.peak, sample.value);
    track.last = sample.value;
    track.last_time = now;
    if (sample.quantity.name != quantity::kEnergy.name) {
      track.curve.Add(static_cast<float>((now.elapsed - start_.elapsed).count()),
                      static_cast<float>(sample.value));
    }
  }
}

void Recorder::Finish(Instant now) { Advance(now); }

Seconds Recorder::MeanStretch() const {
  return measured_.empty() ? Seconds::zero() : measured() / static_cast<double>(measured_.size());
}

std::optional<double> Recorder::Mean(const std::string& device, const Quantity& quantity) const {
  const Track* track = Find(device, quantity);
  if (track == nullptr || track->whole.covered <= measured() * kFewestCovered) return std::nullopt;
  return track->whole.sum / track->whole.covered.count();
}

std::optional<double> Recorder::Peak(const std::string& device, const Quantity& quantity) const {
  const Track* track = Find(device, quantity);
  return track != nullptr ? std::optional(track->peak) : std::nullopt;
}

std::optional<double> Recorder::First(const std::string& device, const Quantity& quantity) const {
  const Track* track = Find(device, quantity);
  return track != nullptr ? std::optional(track->first) : std::nullopt;
}

std::optional<double> Recorder::Last(const std::string& device, const Quantity& quantity) const {
  const Track* track = Find(device, quantity);
  return track != nullptr ? std::optional(track->last) : std::nullopt;
}

std::optional<Seconds> Recorder::LongestWindow(const std::string& device, const Quantity& quantity) const {
  const Track* track = Find(device, quantity);
  return track != nullptr ? std::optional(track->longest_window) : std::nullopt;
}

Recorder Recorder::OfStretch(std::size_t stretch) const {
  Recorder part = *this;
  part.measured_ = {measured_.at(stretch)};
  for (auto& [key, track] : part.tracks_) {
    track.whole = stretch < track.by_stretch.size() ? track.by_stretch[stretch] : Integral();
    track.by_stretch = {track.whole};
  }
  return part;
}

v1::Telemetry Recorder::ToProto() const {
  v1::Telemetry telemetry;
  telemetry.mutable_phases()->Assign(phases_.begin(), phases_.end());
  std::int64_t pooled = dropped_;
  for (const auto& [key, track] : tracks_) {
    pooled += track.curve.pooled();
    // A share that was always zero, such as the time spent throttled, gets no curve.
    const bool is_level = track.quantity.unit != "fraction" || track.quantity.name.ends_with("utilization");
    if (track.curve.points().samples().empty() || (!is_level && track.peak == 0)) continue;
    if (track.quantity.seldom_changes && track.first == track.peak && track.last == track.peak) continue;
    TelemetryCurve& curve = *telemetry.add_series() = track.curve.points();
    curve.set_device(key.first);
    curve.set_metric(track.quantity.name);
    curve.set_unit(track.quantity.unit);
  }
  telemetry.set_pooled_samples(pooled);
  return telemetry;
}

void Recorder::Advance(Instant now) {
  if (const Seconds sleep = SleepBetween(last_, now); sleep > kShortestSleep) {
    asleep_ += sleep;
    Mark("asleep", last_.elapsed);
    Mark(phase_, now.elapsed);
  }
  last_ = now;
}

void Recorder::Mark(const std::string& phase, Seconds elapsed) {
  if (phases_.size() == kMostPhases) return;
  v1::Telemetry::Phase& mark = phases_.emplace_back();
  mark.set_name(phase);
  mark.set_seconds(static_cast<float>((elapsed - start_.elapsed).count()));
}

void Recorder::Integrate(Track& track, const Sample& sample, Instant now) const {
  double value = sample.value;
  const Seconds interval = now.awake - track.last_time.awake;
  if (interval <= Seconds::zero() || interval > kLongestInterval ||
      SleepBetween(track.last_time, now) > kShortestSleep)
    return;
  if (track.quantity.name == quantity::kEnergy.name) {
    // A counter moves in steps, so one of them may fall into a very short interval.
    const double joules = value - track.last;
    if (joules < 0 || joules > kMostWatts * std::max(interval.count(), 1.0)) return;
    value = joules / interval.count();
  }
  Accumulate(track, value, track.last_time.awake, now.awake);
}

// The sample counts only if all of its window was measured. It then stands for that window and for the time
// since the last sample, less what earlier samples stand for.
void Recorder::IntegrateWindow(Track& track, const Sample& sample, Instant now) const {
  const Seconds window_start = now.awake - sample.window;
  const Seconds interval = now.awake - track.last_time.awake;
  if (phase_ != "measure" || window_start < measured_.back().start || interval > kLongestInterval ||
      SleepBetween(track.last_time, now) > kShortestSleep)
    return;
  const Seconds from = std::max(std::min(window_start, track.last_time.awake), track.covered_until);
  Accumulate(track, sample.value, from, now.awake);
  track.covered_until = now.awake;
}

// Adds a value that held from one time to the other.
void Recorder::Accumulate(Track& track, double value, Seconds from, Seconds to) const {
  const auto add = [&](Integral& integral, Seconds overlap) {
    integral.sum += value * overlap.count();
    integral.covered += overlap;
  };
  add(track.whole, Overlap(from, to));
  track.by_stretch.resize(std::min<std::size_t>(measured_.size(), limits::kLoads));
  for (std::size_t i = track.by_stretch.size(); i-- > 0 && measured_[i].end > from;)
    add(track.by_stretch[i],
        std::max(std::min(to, measured_[i].end) - std::max(from, measured_[i].start), Seconds::zero()));
}

Seconds Recorder::Overlap(Seconds from, Seconds to) const {
  Seconds overlap{};
  for (const Stretch& stretch : measured_ | std::views::reverse) {
    if (stretch.end <= from) break;
    overlap += std::max(std::min(to, stretch.end) - std::max(from, stretch.start), Seconds::zero());
  }
  return overlap;
}

const Recorder::Track* Recorder::Find(const std::string& device, const Quantity& quantity) const {
  const auto found = tracks_.find({device, quantity.name});
  return found == tracks_.end() ? nullptr : &found->second;
}

}  // namespace regatta
