#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/telemetry/curve.h"
#include "core/telemetry/sample.h"

namespace regatta {

// Gathers the samples of one run, in bounded memory. Means are taken as the samples come, over the phases
// named `measure` alone, so pooling the curves does not blur them. The caller supplies every time.
class Recorder {
 public:
  // If the run never reports a phase, as most commands do not, all of it counts as measured.
  explicit Recorder(Instant start);

  void EnterPhase(const std::string& name, Instant now);

  // A value that is negative or not finite is dropped.
  void Add(const Samples& samples, Instant now);

  // Call before asking anything below.
  void Finish(Instant now);

  bool told_a_phase() const { return told_a_phase_; }
  Seconds span() const { return last_.awake - start_.awake; }

  // The time awake in `measure`, and the time asleep in any phase.
  Seconds measured() const { return Overlap(start_.awake, last_.awake); }
  Seconds asleep() const { return asleep_; }

  // The mean length of an unbroken part of the measured time, such as an epoch between two validations.
  Seconds MeanStretch() const;

  // Weighted by time. Of an energy counter, it is the mean power. Absent unless the samples cover most of the
  // measured time. A counter's step back and an interval with a sleep in it cover nothing. Nor does a
  // sample whose window reaches outside the measured time.
  std::optional<double> Mean(const std::string& device, const Quantity& quantity) const;

  // Over the whole run. Absent if there was no sample. A peak of memory leaves out the phase `tune`, whose
  // trials compute the step in other ways than the run does.
  std::optional<double> Peak(const std::string& device, const Quantity& quantity) const;
  std::optional<double> First(const std::string& device, const Quantity& quantity) const;
  std::optional<double> Last(const std::string& device, const Quantity& quantity) const;
  std::optional<Seconds> LongestWindow(const std::string& device, const Quantity& quantity) const;

  // How many unbroken stretches of `measure` there were.
  std::size_t stretches() const { return measured_.size(); }

  // A copy in which only that stretch was measured. Only the first few, as many as a run may have loads, have
  // means.
  Recorder OfStretch(std::size_t stretch) const;

  // The caller sets `started_at`.
  v1::Telemetry ToProto() const;

 private:
  struct Integral {
    double sum = 0;  // Of each value times its seconds.
    Seconds covered{};
  };

  struct Track {
    Quantity quantity;
    CurveBuilder curve;
    double first = 0;
    double peak = 0;
    double last = 0;
    Instant last_time;
    Integral whole;
    std::vector<Integral> by_stretch;
    Seconds covered_until{};  // By samples with a window.
    Seconds longest_window{};
  };

  struct Stretch {
    Seconds start;
    Seconds end;
  };

  void Advance(Instant now);
  void Mark(const std::string& phase, Seconds elapsed);
  void Integrate(Track& track, const Sample& sample, Instant now) const;
  void IntegrateWindow(Track& track, const Sample& sample, Instant now) const;
  void Accumulate(Track& track, double value, Seconds from, Seconds to) const;
  Seconds Overlap(Seconds from, Seconds to) const;
  const Track* Find(const std::string& device, const Quantity& quantity) const;

  Instant start_;
  Instant last_;
  Seconds asleep_{};
  std::string phase_ = "measure";
  bool told_a_phase_ = false;
  std::vector<v1::Telemetry::Phase> phases_;
  std::vector<Stretch> measured_;
  std::map<std::pair<std::string, std::string_view>, Track> tracks_;
  std::int64_t dropped_ = 0;
};

}  // namespace regatta
