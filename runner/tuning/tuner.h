#pragma once

#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "runner/harness/events.h"
#include "runner/harness/request.h"
#include "runner/tuning/search.h"
#include "runner/tuning/trial_file.h"

namespace regatta::runner {

// What `mode=tuned` needs to know of the machine.
struct TuningDevice {
  std::string kind;
  std::string identity;  // Tells this device and runtime from others.
};

// Finds the strategy of one `mode=tuned` run. Each trial is a process of its own, so that a candidate which
// crashes, leaves the device in a failed state or compiles for too long takes nothing with it.
class Tuner {
 public:
  // The request's parameters must be complete, and `arguments` are those that it was read from.
  Tuner(const Request& request, std::vector<std::string> arguments, TuningDevice device, SearchSpace space,
        Events& events, std::ostream& log);

  // Tries the candidates, unless their trials are remembered or there is no time for them.
  void Prepare();

  // Runs the whole benchmark in the Python host if the chosen strategy needs it. A strategy that fails there
  // before measuring is dropped, and the next best is taken. Returns the exit status, or nothing if the
  // caller must run the benchmark itself.
  std::optional<int> RunInHost();

  Strategy choice() const;
  // Emits the candidates.
  void Report() const;

 private:
  Trial RunTrial(Strategy strategy);
  void FollowFirstSetUp(const std::string& phase, const std::string& note, const std::string& event);

  const Request& request_;
  std::vector<std::string> arguments_;
  TuningDevice device_;
  SearchSpace space_;
  Events& events_;
  std::ostream& log_;

  Seconds time_limit_;  // For all the trials.
  TrialFile file_;
  std::optional<std::chrono::steady_clock::time_point> deadline_;  // From the end of the first set-up on.
  bool worth_remembering_ = true;
  bool remembered_ = false;  // The candidates are an earlier run's.
  std::vector<Candidate> candidates_;
};

// Makes the whole run in the Python host, and returns its exit status.
int RunInHost(const std::vector<std::string>& arguments, Events& events);

}  // namespace regatta::runner
