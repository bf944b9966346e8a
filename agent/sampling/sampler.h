#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "agent/probes/probe.h"

namespace regatta {

// Runs one probe on its own thread, so that a probe which hangs blocks nothing else. It logs the probe's
// first problem as a warning. Only its owner's thread may call it.
class Sampler {
 public:
  // Called on the probe's thread, and never once the Sampler is gone.
  using Sink = std::function<void(const SamplingScope&, const Samples&)>;

  struct Report {
    std::string probe;
    bool present = false;
    ProbeProblem problem;
  };

  // Starts discovery, and then samples.
  Sampler(std::unique_ptr<Probe> probe, Sink sink);
  Sampler(Sampler&&) = default;
  // Abandons a probe that does not return soon.
  ~Sampler();

  // Empty if the probe found nothing, failed, or is not done by then. In the last case it never samples.
  Inventory AwaitDiscovery(std::chrono::steady_clock::time_point deadline);

  // Also takes a sample at once, so that samples line up with the start and end of a run's phases.
  void SetScope(const SamplingScope& scope);

  // For a probe that counts errors: sets the scope, and waits until it has been read. Otherwise it does
  // nothing.
  void ReadLastErrors(const SamplingScope& scope, std::chrono::steady_clock::time_point deadline);

  // Returns the probe's state. A read that has hung counts as a problem.
  Report Check();

 private:
  class Shared;
  std::shared_ptr<Shared> shared_;
};

}  // namespace regatta
