#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "agent/sampling/sampler.h"
#include "agent/settings/settings.h"
#include "core/telemetry/recorder.h"

namespace regatta {

// Every probe that Regatta has.
std::vector<std::unique_ptr<Probe>> MakeProbes(const AgentSettings& settings);

// Finds out what the machine has, and samples it from then on: slowly when idle, and into a Recorder during a
// run. Only its owner's thread may call it.
class Monitor {
 public:
  // Returns when discovery is done, or has taken too long. A driver may take many seconds to wake eight GPUs.
  explicit Monitor(std::vector<std::unique_ptr<Probe>> probes,
                   std::chrono::milliseconds discovery_timeout = std::chrono::seconds(45));

  const Inventory& inventory() const { return inventory_; }

  // Starts recording a run on these accelerators. `sees_job` is false for a container, whose processes are
  // not the agent's descendants.
  void Begin(std::vector<std::string> devices, bool sees_job = true);
  void EnterPhase(const std::string& phase);
  Recorder End();

  // The newest value of everything that is still being sampled.
  v1::AgentState State();

  std::vector<Sampler::Report> Check();

 private:
  void Take(const SamplingScope& scope, Samples samples);
  void SendScopeToSamplers();

  Inventory inventory_;
  int runs_ = 0;
  std::string phase_;
  Seconds last_boundary_{};

  std::mutex mutex_;  // Guards the next four, which the probes' threads use in Take.
  SamplingScope scope_;
  bool sees_job_ = true;
  std::optional<Recorder> recorder_;
  struct Newest {
    Sample sample;
    Seconds time;
  };
  std::map<std::pair<std::string, std::string_view>, Newest> newest_;

  std::vector<Sampler> samplers_;  // Last, so that they stop first.
};

}  // namespace regatta
