#include "agent/attempt/execution.h"

#include <absl/strings/numbers.h>
#include <boost/asio/post.hpp>
#include <fmt/format.h>
#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <array>

#include "agent/attempt/ab_run.h"
#include "agent/attempt/fitness.h"
#include "agent/attempt/health_run.h"
#include "agent/attempt/health_verdict.h"
#include "agent/attempt/launch.h"
#include "agent/attempt/preparation.h"
#include "agent/attempt/setup_step.h"
#include "agent/process/folder_removal.h"
#include "agent/sampling/monitor.h"
#include "base/error.h"
#include "base/utf8.h"
#include "core/metrics/derived.h"
#include "core/plan/command.h"
#include "core/plan/ranks.h"
#include "core/plan/runtimes.h"
#include "core/plan/serving.h"
#include "core/plan/stopping.h"
#include "core/telemetry/device_errors.h"
#include "core/telemetry/telemetry_flags.h"
#include "core/telemetry/usage.h"
#include "core/types/http_url.h"
#include "core/types/params.h"
#include "core/types/run_state.h"
#include "rpc/endpoint_rules.h"
#include "system/home.h"

namespace regatta {
namespace {

constexpr std::chrono::milliseconds kHostPoll{200};
constexpr std::chrono::hours kLongestPreparation{1};

constexpr std::array kPhases = {"tune",    "setup",    "download", "warmup",
                                "measure", "validate", "profile",  "check"};

// Records how much of the machine the run used: its accelerators if the machine has any, and otherwise its
// CPUs.
void AddPortion(const v1::Agent& agent, const AssignedDevices& assigned, v1::Result& result) {
  int cpus = 0;
  if (!absl::SimpleAtoi(Lookup(result.environment(), "cpus"), &cpus)) cpus = 0;
  const bool accelerated = !agent.devices().empty();
  const std::int64_t total = accelerated ? agent.devices_size() : cpus;
  const std::int64_t used = accelerated ? std::ssize(assigned.devices) : ThreadsInUse(result);
  if (!accelerated && (used <= 0 || assigned.kind != "cpu")) return;
  v1::Portion& portion = *result.mutable_portion();
  portion.set_total(static_cast<int>(total));
  portion.set_used(static_cast<int>(std::min(used, total)));
  portion.set_unit(accelerated ? "accelerators" : "CPUs");
}

void AddEnvironment(const AttemptContext& context, const AssignedDevices& assigned, Params& environment) {
  for (const auto& [name, value] : context.monitor.inventory().facts) environment[name] = value;
  environment["regatta"] = REGATTA_VERSION;
  if (context.agent.labels().contains("instance"))
    environment["instance"] = context.agent.labels().at("instance");
  if (!assigned.devices.empty()) environment["accelerator"] = assigned.devices[0].model();
  const std::string fallback = EnvironmentVariable("PYTORCH_ENABLE_MPS_FALLBACK");
  if (!fallback.empty() && IsUtf8(fallback)) environment["PYTORCH_ENABLE_MPS_FALLBACK"] = fallback;
}

}  // namespace

Execution::Execution(const AttemptContext& context, v1::Task task, Handlers handlers)
    : context_(context),
      task_(std::move(task)),
      handlers_(std::move(handlers)),
      assigned_(context.agent, task_.has_contest() ? task_.contest().a() : task_),
      timer_(context.clock.MakeTimer()) {
  // Checked again here, because the server may have an out-of-date description, and only the agent decides
  // what it allows.
  if (const std::string why_not = WhyCannotRun(context.agent, task_); !why_not.empty()) {
    stopped_early_ = MakeOutcome(v1::RUN_STATE_SKIPPED, ReasonFor(why_not), why_not);
  } else if (const std::string forbidden = WhyRequestsAreForbidden(context.settings.endpoints, task_);
             !forbidden.empty()) {
    stopped_early_ = MakeOutcome(v1::RUN_STATE_SKIPPED, reason::kUnsupported, forbidden);
  }
  AwaitHost({});
}

void Execution::Stop(v1::Outcome outcome) {
  // AwaitHost ends the attempt at its next poll.
  if (!started_at_ && !stopped_early_) stopped_early_ = outcome;
  if (work_) work_->Stop(std::move(outcome));
}

void Execution::AwaitHost(std::chrono::milliseconds delay) {
  timer_->After(delay, [this, first = delay.count() == 0] {
    try {
      if (stopped_early_) {
        End(*stopped_early_);
      } else if (std::optional<HostLock::Turn> lock = IsRemovingFolders() ? std::nullopt : TryLock()) {
        Prepare(std::move(*lock));
      } else {
        v1::Progress progress;
        progress.set_phase("waiting");
        progress.set_note(IsRemovingFolders() ? "the last run's files are being removed"
                                              : "another agent is benchmarking this host");
        if (first) handlers_.on_progress(progress);
        AwaitHost(kHostPoll);
      }
    } catch (const std::exception& error) {
      FailToStart(error);
    }
  });
}

// A run is not to blame for the agent's disk, so then it goes back to the queue.
void Execution::FailToStart(const std::exception& error) {
  End(WhyUnfit(context_.settings).empty() ? MakeOutcome(v1::RUN_STATE_FAILED, reason::kError, error.what())
                                          : MakeOutcome(v1::RUN_STATE_QUEUED, reason::kAgentUnfit, ""));
}

std::optional<HostLock::Turn> Execution::TryLock() const {
  HostLock lock = context_.settings.host_lock;
  // One process owns a TPU or a Gaudi. A second would fail, or quietly use the CPU.
  if (KindOf(task_.device()) == "xla" || KindOf(task_.device()) == "hpu") lock.shared = false;
  // Nodes that took turns would wait for each other for ever.
  if (task_.rendezvous().shares_host()) lock.shared = true;
  return lock.TryAcquire();
}

void Execution::Prepare(HostLock::Turn turn) {
  turn_ = std::move(turn);
  context_.host_lock = turn_.lock.get();
  if (!Preparation::IsNeeded(task_)) {
    SetUp();
    return;
  }
  work_ = std::make_unique<Preparation>(context_, task_, HandlersBefore(&Execution::SetUp));
  Limit(kLongestPreparation, "its files and images had not come after {}");
}

void Execution::SetUp() {
  if (task_.command().setup().empty()) {
    Start();
    return;
  }
  work_ = std::make_unique<SetupStep>(context_, task_, HandlersBefore(&Execution::Start));
  Limit(kLongestPreparation, "its set-up step had not ended after {}");
}

Activity::Handlers Execution::HandlersBefore(void (Execution::*next)()) {
  Handlers handlers = handlers_;
  handlers.on_end = [this, next](v1::Outcome outcome) {
    work_.reset();
    try {
      stopped_early_ || outcome.state() != v1::RUN_STATE_SUCCEEDED
          ? End(stopped_early_.value_or(std::move(outcome)))
          : (this->*next)();
    } catch (const std::exception& error) {
      FailToStart(error);
    }
  };
  return handlers;
}

void Execution::Limit(std::chrono::nanoseconds timeout, fmt::format_string<std::string> message) {
  timer_->After(timeout, [this, text = fmt::format(message, FormatDuration(timeout))] {
    Stop(MakeOutcome(v1::RUN_STATE_FAILED, reason::kTimeout, text));
  });
}

void Execution::LimitSilence(std::chrono::nanoseconds longest) {
  const auto left = last_sign_of_life_ + longest - context_.clock.Now();
  if (left > std::chrono::nanoseconds::zero()) {
    timer_->After(left, [this, longest] { LimitSilence(longest); });
  } else {
    Stop(MakeOutcome(v1::RUN_STATE_FAILED, reason::kTimeout,
                     fmt::format("it had printed and reported nothing for {}; --timeout allows longer",
                                 FormatDuration(longest))));
  }
}

void Execution::Start() {
  started_at_ = google::protobuf::util::TimeUtil::GetCurrentTime();
  context_.monitor.Begin(assigned_.Names(), /*sees_job=*/!task_.params().contains(kImage));
  Handlers handlers = handlers_;
  last_sign_of_life_ = context_.clock.Now();
  handlers.on_events = [this] { last_sign_of_life_ = context_.clock.Now(); };
  handlers.on_output = [this](std::string_view bytes) {
    last_sign_of_life_ = context_.clock.Now();
    handlers_.on_output(bytes);
  };
  handlers.on_progress = [this](v1::Progress progress) {
    if (std::ranges::count(kPhases, progress.phase()) > 0) context_.monitor.EnterPhase(progress.phase());
    handlers_.on_progress(std::move(progress));
  };
  handlers.on_end = [this](v1::Outcome outcome) { End(std::move(outcome)); };
  if (task_.has_contest()) {
    work_ = std::make_unique<AbRun>(context_, task_.contest(), std::move(handlers));
  } else if (task_.workload() == kHealth) {
    work_ = std::make_unique<HealthRun>(context_, task_, std::move(handlers));
  } else {
    work_ = context_.start_process(context_, task_, std::move(handlers), std::nullopt);
  }
  if (task_.stopping().has_timeout()) {
    Limit(Timeout(task_.stopping()), "it was still running after {}; --timeout allows longer");
  } else {
    LimitSilence(Timeout(task_.stopping()));
  }
}

void Execution::AddTelemetry(v1::Outcome& outcome) {
  const Recorder recorder = context_.monitor.End();
  if (const v1::Task& side = task_.has_contest() ? task_.contest().a() : task_; MeasuresRunningServer(side)) {
    // This machine only sent the requests, so its hardware, power and price say nothing of the result.
    if (!outcome.has_result()) return;
    Params& environment = *outcome.mutable_result()->mutable_environment();
    environment["regatta"] = REGATTA_VERSION;
    environment[kRemoteServer] = HttpUrl(side.params().at(kUrl)).address();
    if (!task_.upload().empty()) environment["upload"] = task_.upload();
    return;
  }
  if (const std::string lost = LostDevice(recorder, assigned_);
      !lost.empty() && outcome.state() != v1::RUN_STATE_CANCELLED && !outcome.result().has_health()) {
    outcome = MakeOutcome(v1::RUN_STATE_FAILED, reason::kDeviceLost,
                          fmt::format("{} fell off the bus, or needs a reset", lost));
  }
  if (!assigned_.devices.empty() && Lookup(outcome.result().environment(), "xla_device") == "CPU")
    outcome = MakeOutcome(v1::RUN_STATE_FAILED, reason::kCpuFallback,
                          "XLA ran on the CPU; set PJRT_DEVICE=TPU where the agent starts");
  *outcome.mutable_telemetry() = recorder.ToProto();
  *outcome.mutable_telemetry()->mutable_started_at() = started_at_.value_or(google::protobuf::Timestamp());
  if (const std::string errors = DescribeDeviceErrors(recorder, assigned_.Names());
      !errors.empty() && outcome.state() == v1::RUN_STATE_FAILED)
    outcome.set_message(fmt::format("{}; meanwhile {}", outcome.message(), errors));
  if (!outcome.has_result()) return;
  v1::Result& result = *outcome.mutable_result();
  AddEnvironment(context_, assigned_, *result.mutable_environment());
  if (!task_.upload().empty()) (*result.mutable_environment())["upload"] = task_.upload();
  AddTelemetryFlags(recorder, assigned_, result);
  if (result.has_health()) {
    try {
      AddHealthVerdict(context_, task_, recorder, result);
    } catch (const Error& error) {
      outcome = MakeOutcome(v1::RUN_STATE_FAILED, reason::kError, error.what());
    }
  }
  // The usage of these mixes several kinds of work, so it is not reported.
  if (task_.has_contest() || task_.workload() == kHealth) return;
  AddUsage(recorder, assigned_, result);
  AddPortion(context_.agent, assigned_, result);
}

void Execution::End(v1::Outcome outcome) {
  timer_->Cancel();
  if (!task_.command().setup().empty()) DiscardFolder(PreparedFolder(context_, task_));
  if (started_at_) AddTelemetry(outcome);
  // on_end may destroy this object, so it is posted behind any handlers that are already queued.
  boost::asio::post(context_.io,
                    [on_end = handlers_.on_end, outcome = std::move(outcome)] { on_end(outcome); });
}

}  // namespace regatta
