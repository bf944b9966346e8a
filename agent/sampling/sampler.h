#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "agent/probes/probe.h"

namespace regatta {

// Runs one probe on a thread of its own, so that one that hangs holds nothing else up. It warns once of the
// probe's first trouble. Only its owner's thread may call it.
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

  // Also takes a sample at once, which is how samples come to line up with a run's phases.
  void SetScope(const SamplingScope& scope);

  // Also notices a read that has hung.
  Report Check();

 private:
  class Shared;
  std::shared_ptr<Shared> shared_;
};

}  // namespace regatta
