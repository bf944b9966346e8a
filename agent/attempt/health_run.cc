#include "agent/attempt/health_run.h"

#include <absl/strings/numbers.h>
#include <boost/asio/post.hpp>
#include <fmt/format.h>

#include <algorithm>

#include "agent/sampling/monitor.h"
#include "core/health/checks.h"
#include "core/metrics/values.h"
#include "core/plan/devices.h"
#include "core/types/run_state.h"

namespace regatta {
namespace {

constexpr const char* kLinks = "links";

// Several times what the level needs.
std::chrono::nanoseconds LongestHealthStage(const v1::Task& task) {
  const std::chrono::minutes without_load(Lookup(task.params(), "level") == "quick" ? 3 : 30);
  return without_load + FromProto(task.stopping().duration());
}

// A lack of memory or of support is not the device's fault.
void AddRunnersFailure(const v1::Outcome& outcome, const char* name, v1::DeviceHealth& device) {
  const bool could_not_try =
      outcome.state() == v1::RUN_STATE_SKIPPED || outcome.reason() == reason::kOutOfMemory ||
      outcome.reason() == reason::kCpuFallback || outcome.reason() == reason::kAgentUnfit;
  AddCheck(device, name, could_not_try ? health::kUnknown : health::kFail,
           fmt::format("{}: {}", outcome.reason(), outcome.message()),
           could_not_try ? "Stop what else runs on it, and see what `regatta-agent doctor` says."
                         : "Read the check's log and the kernel's. Unless the driver or PyTorch is at fault, "
                           "have the device replaced.");
}

}  // namespace

HealthRun::HealthRun(const AttemptContext& context, v1::Task task, Handlers handlers)
    : context_(context),
      task_(std::move(task)),
      handlers_(std::move(handlers)),
      timer_(context.clock.MakeTimer()) {
  const AssignedDevices assigned(context.agent, task_);
  std::vector<v1::Device> devices = assigned.devices;
  if (devices.empty()) {
    devices.emplace_back().set_name(assigned.kind);
    devices[0].set_model(assigned.kind == "cpu" ? Lookup(context.monitor.inventory().facts, "cpu")
                                                : assigned.kind);
  }
  for (const v1::Device& device : devices) {
    v1::DeviceHealth& health = *result_.mutable_health()->add_devices();
    health.set_device(device.name());
    health.set_model(device.model());
    health.set_id(device.id());
    waiting_.push_back(device.name());
  }
  // A process can use only one MIG instance.
  links_are_due_ = assigned.kind == "cuda" && (devices.size() == 1 || !devices[0].id().starts_with("MIG-"));
  task_.clear_health();
  if (int cpus = 0;
      devices.size() > 1 && absl::SimpleAtoi(Lookup(context.monitor.inventory().facts, "cpus"), &cpus))
    task_.mutable_params()->try_emplace("threads",
                                        std::to_string(std::max<std::size_t>(cpus / devices.size(), 1)));
  StartNext();
}

void HealthRun::Stop(v1::Outcome outcome) {
  if (stopped_) return;
  stopped_ = outcome;
  for (const auto& [name, process] : running_) process->Stop(outcome);
}

void HealthRun::StartNext() {
  // Processes on single chips of one TPU host would contend for the same ports.
  while (!stopped_ && !waiting_.empty() && (running_.empty() || KindOf(task_.device()) != "xla")) {
    v1::Task part = task_;
    part.set_device(waiting_.front());
    part.mutable_health()->set_part("devices");
    waiting_.pop_front();
    Start(part.device(), part);
  }
  if (!stopped_ && running_.empty() && std::exchange(links_are_due_, false)) {
    v1::Task part = task_;
    part.mutable_health()->set_part(kLinks);
    for (v1::DeviceHealth& device : *result_.mutable_health()->mutable_devices())
      device.checks().empty() ? linked_.push_back(&device) : part.add_drained(device.device());
    if (!linked_.empty()) Start(kLinks, part);
  }
  if (!running_.empty()) return;
  timer_->Cancel();
  v1::Outcome outcome;
  outcome.set_state(v1::RUN_STATE_SUCCEEDED);
  *outcome.mutable_result() = result_;
  // on_end may destroy this object, so it is posted behind any handlers that are already queued.
  boost::asio::post(context_.io,
                    [on_end = handlers_.on_end, outcome = stopped_.value_or(outcome)] { on_end(outcome); });
}

void HealthRun::Start(const std::string& name, const v1::Task& task) {
  Handlers handlers = handlers_;
  handlers.on_progress = [this, name](v1::Progress progress) {
    // The links' phase is no part of the sustained load, by which heat is judged.
    if (name == kLinks) progress.set_phase("check");
    if (!running_.empty() && running_.begin()->first == name) handlers_.on_progress(std::move(progress));
  };
  handlers.on_end = [this, name](const v1::Outcome& outcome) { OnEnd(name, outcome); };
  try {
    running_.emplace(name, context_.start_process(context_, task, std::move(handlers), std::nullopt));
  } catch (const std::exception& error) {
    Stop(MakeOutcome(v1::RUN_STATE_FAILED, reason::kError, error.what()));
  }
  timer_->After(LongestHealthStage(task), [this] {
    for (const auto& each : running_)
      each.second->Stop(MakeOutcome(v1::RUN_STATE_FAILED, reason::kTimeout, "its runner hung"));
  });
}

void HealthRun::OnEnd(const std::string& name, const v1::Outcome& outcome) {
  if (name == kLinks) TakeLinks(outcome);
  for (v1::DeviceHealth& device : *result_.mutable_health()->mutable_devices()) {
    if (device.device() == name) TakeDevice(outcome, device);
  }
  running_.erase(name);
  StartNext();
}

void HealthRun::TakeDevice(const v1::Outcome& outcome, v1::DeviceHealth& device) {
  if (!outcome.has_result()) {
    AddRunnersFailure(outcome, "computation", device);
    return;
  }
  for (const auto& [name, metric] : outcome.result().metrics())
    (*device.mutable_values())[name] = metric.value();
  for (const v1::Flag& flag : outcome.result().flags())
    AddFlag(result_, flag.name(), flag.detail(), flag.remedy());
  if (result_.environment().empty()) *result_.mutable_environment() = outcome.result().environment();
}

void HealthRun::TakeLinks(const v1::Outcome& outcome) {
  const Metrics& metrics = outcome.result().metrics();
  for (std::size_t i = 0; i < linked_.size(); ++i) {
    v1::DeviceHealth& device = *linked_[i];
    if (!outcome.has_result()) AddRunnersFailure(outcome, kLinks, device);
    for (const char* name : {"host_link", "copy_errors"}) {
      if (const auto value = ValueOf(metrics, fmt::format("{}_{}", name, i)))
        (*device.mutable_values())[name] = *value;
    }
    for (std::size_t j = 0; j < linked_.size(); ++j) {
      if (const auto rate = ValueOf(metrics, fmt::format("peer_link_{}_{}", std::min(i, j), std::max(i, j))))
        (*device.mutable_peer_links())[linked_[j]->device()] = *rate;
    }
  }
}

}  // namespace regatta
