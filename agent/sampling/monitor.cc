#include "agent/sampling/monitor.h"

#include <cmath>

#include "agent/probes/support/host.h"
#include "core/types/labels.h"

namespace regatta {
namespace {

// Longer than any probe's interval, so only what a probe has stopped giving goes stale.
constexpr Seconds kStale = std::chrono::seconds(45);
// The agent does nothing else meanwhile, so this is far below its shortest lease.
constexpr std::chrono::milliseconds kLongestLastRead{500};
// Each change of phase makes every probe take a sample, so changes closer together than this do not.
constexpr Seconds kShortestPhase = std::chrono::milliseconds(20);

}  // namespace

std::vector<std::unique_ptr<Probe>> MakeProbes(const AgentSettings& settings) {
  return MakeProbes(ProbeOptions{.root = settings.system_root,
                                 .watch_input = std::ranges::count(settings.only_when, "idle") > 0});
}

Monitor::Monitor(std::vector<std::unique_ptr<Probe>> probes, std::chrono::milliseconds discovery_timeout) {
  samplers_.reserve(probes.size());
  for (std::unique_ptr<Probe>& probe : probes) {
    samplers_.emplace_back(std::move(probe), [this](const SamplingScope& scope, const Samples& samples) {
      Take(scope, samples);
    });
  }
  const auto deadline = std::chrono::steady_clock::now() + discovery_timeout;
  for (Sampler& sampler : samplers_) {
    const Inventory found = sampler.AwaitDiscovery(deadline);
    inventory_.facts.insert(found.facts.begin(), found.facts.end());
    inventory_.labels.insert(found.labels.begin(), found.labels.end());
    inventory_.devices.insert(inventory_.devices.end(), found.devices.begin(), found.devices.end());
    inventory_.unreachable_devices += found.unreachable_devices;
  }
  if (inventory_.devices.empty()) return;
  if (const std::string model = ToLabelWord(inventory_.devices[0].model()); !model.empty())
    inventory_.labels["model"] = model;
  inventory_.labels["accelerators"] = std::to_string(inventory_.devices.size());
}

void Monitor::Begin(std::vector<std::string> devices, bool sees_job) {
  phase_.clear();
  {
    const std::scoped_lock lock(mutex_);
    scope_ = {.run = ++runs_, .devices = std::move(devices)};
    sees_job_ = sees_job;
    recorder_.emplace(Now());
  }
  SendScopeToSamplers();
}

void Monitor::EnterPhase(const std::string& phase) {
  const std::string previous = std::exchange(phase_, phase);
  const Instant now = Now();
  {
    const std::scoped_lock lock(mutex_);
    if (recorder_) recorder_->EnterPhase(phase, now);
  }
  if ((previous == "measure") == (phase == "measure") || now.awake - last_boundary_ < kShortestPhase) return;
  last_boundary_ = now.awake;
  SendScopeToSamplers();
}

Recorder Monitor::End() {
  if (!scope_.devices.empty()) {
    const auto deadline = std::chrono::steady_clock::now() + kLongestLastRead;
    for (Sampler& sampler : samplers_)
      sampler.ReadLastErrors({.run = scope_.run, .devices = scope_.devices, .is_ending = true}, deadline);
  }
  std::optional<Recorder> recorder;
  {
    const std::scoped_lock lock(mutex_);
    scope_ = {};
    recorder.swap(recorder_);
  }
  SendScopeToSamplers();
  Check();
  if (!recorder) recorder.emplace(Now());
  recorder->Finish(Now());
  return std::move(*recorder);
}

v1::AgentState Monitor::State() {
  Check();
  const Seconds now = Now().elapsed;
  const std::scoped_lock lock(mutex_);
  std::erase_if(newest_, [&](const auto& entry) { return now - entry.second.time > kStale; });
  v1::AgentState state;
  for (const auto& [key, newest] : newest_) {
    v1::AgentState::Reading& reading = *state.add_readings();
    reading.set_device(key.first);
    reading.set_metric(key.second);
    reading.set_unit(newest.sample.quantity.unit);
    reading.set_value(newest.sample.value);
  }
  return state;
}

std::vector<Sampler::Report> Monitor::Check() {
  std::vector<Sampler::Report> reports;
  std::ranges::transform(samplers_, std::back_inserter(reports), &Sampler::Check);
  return reports;
}

void Monitor::Take(const SamplingScope& scope, Samples samples) {
  const std::scoped_lock lock(mutex_);
  if (!sees_job_) std::erase_if(samples, [](const Sample& sample) { return sample.device == "job"; });
  const Instant now = Now();
  if (recorder_ && scope.run == scope_.run) recorder_->Add(samples, now);
  for (const Sample& sample : samples) {
    if (sample.device.starts_with("core:") || sample.quantity.name == quantity::kEnergy.name ||
        !std::isfinite(sample.value))
      continue;
    newest_.insert_or_assign({sample.device, sample.quantity.name}, Newest{sample, now.elapsed});
  }
}

// Without the lock, since a sampler holds its own while it calls Take.
void Monitor::SendScopeToSamplers() {
  for (Sampler& sampler : samplers_) sampler.SetScope(scope_);
}

}  // namespace regatta
