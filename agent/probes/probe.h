#pragma once

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "base/registry.h"
#include "core/telemetry/sample.h"
#include "core/types/params.h"
#include "regatta/v1/agent.pb.h"

namespace regatta {

// What a machine has.
struct Inventory {
  Params facts;  // They go into each result's environment.
  Params labels;
  std::vector<v1::Device> devices;
  int unreachable_devices = 0;  // That a driver counts and cannot open.
};

// What a probe is asked to sample.
struct SamplingScope {
  bool Covers(const std::string& device) const { return !busy() || std::ranges::count(devices, device) > 0; }
  bool busy() const { return run > 0; }

  int run = 0;                       // Counts the agent's runs. Zero between them.
  std::vector<std::string> devices;  // The run's accelerators.
  bool is_ending = false;            // This is the run's last read.
};

// Why a probe cannot report everything, and how the user can fix that.
struct ProbeProblem {
  std::string description;
  std::string remedy;
};

// One source of facts and samples. It reads local files, libraries and tools, and nothing over a network.
// Each probe has its own thread, so it may block. If a call throws, the error is recorded as its problem and
// sampling goes on.
class Probe {
 public:
  virtual ~Probe() = default;

  virtual std::string name() const = 0;

  // Called once. Returns whether the machine has anything for it.
  virtual bool Discover(Inventory& inventory) = 0;

  // What it cannot read is left out.
  virtual void Read(const SamplingScope& scope, Samples& samples) = 0;

  // Whether a run's end waits for one more read, so that an error in its last moment is not missed.
  virtual bool counts_errors() const { return false; }

  // The pause between reads. A probe that starts a program for each takes a longer one.
  virtual std::chrono::milliseconds Interval(const SamplingScope& scope) const {
    return std::chrono::milliseconds(scope.busy() ? 100 : 5000);
  }

  // The first problem that it had. Empty if it had none.
  const ProbeProblem& problem() const { return problem_; }

  void ReportProblem(std::string description, std::string remedy) {
    if (problem_.description.empty()) problem_ = {std::move(description), std::move(remedy)};
  }

 private:
  ProbeProblem problem_;
};

struct ProbeOptions {
  std::filesystem::path root = "/";  // Where /proc and /sys are found.
  bool watch_input = false;          // Whether to report the time since the last key or click.
};

// Each probe is a file of this folder that ends in a Registration<ProbeKind>.
struct ProbeKind {
  // Devices are listed in this order. Of two probes that find the same fact, the earlier one wins.
  int order;
  std::unique_ptr<Probe> (*make)(const ProbeOptions& options);
};

// One probe of each kind.
inline std::vector<std::unique_ptr<Probe>> MakeProbes(const ProbeOptions& options) {
  std::vector<std::unique_ptr<Probe>> probes;
  for (const ProbeKind& kind : Registration<ProbeKind>::All()) probes.push_back(kind.make(options));
  return probes;
}

}  // namespace regatta
