#include "agent/execution.h"

#include <fmt/format.h>
#include <sys/wait.h>

#include <boost/asio/post.hpp>
#include <csignal>

#include "agent/describe.h"
#include "agent/probes/host.h"
#include "core/durations.h"
#include "core/run_state.h"
#include "core/stopping.h"

namespace regatta {
namespace {

constexpr std::chrono::milliseconds kTurnPoll{200};

std::vector<std::string> RunnerCommand(const AgentSettings& settings, const v1::Task& task, int cpus) {
  std::vector<std::string> argv = {settings.runner,
                                   "run",
                                   task.workload(),
                                   "device=" + task.device(),
                                   fmt::format("--cpus={}", cpus),
                                   "--cache=" + (settings.state / "cache").string()};
  if (const std::int64_t free = FreeMemory(); free > 0)
    argv.push_back(fmt::format("--memory={}", Cgroup().UsableMemory(free)));
  if (task.profile()) argv.emplace_back("--profile=yes");
  for (const auto& [name, value] : task.params()) argv.push_back(fmt::format("{}={}", name, value));
  const v1::Stopping& stopping = task.stopping();
  if (stopping.has_duration()) {
    argv.push_back(fmt::format("--seconds={}", Seconds(FromProto(stopping.duration())).count()));
  }
  if (stopping.has_precision()) argv.push_back(fmt::format("--precision={}", stopping.precision()));
  if (stopping.has_until()) argv.push_back("--until=" + FormatTarget(stopping.until()));
  return argv;
}

}  // namespace

Execution::Execution(boost::asio::io_context& io, const AgentSettings& settings, v1::Task task,
                     Handlers handlers)
    : io_(io), settings_(settings), task_(std::move(task)), handlers_(std::move(handlers)), timer_(io) {
  AwaitTurn({});
}

void Execution::Stop(v1::Outcome outcome) {
  if (forced_ || ended_) return;
  forced_ = std::move(outcome);
  if (child_) child_->Stop();  // Otherwise the wait for the host notices.
}

void Execution::AwaitTurn(std::chrono::milliseconds delay) {
  timer_.expires_after(delay);
  timer_.async_wait([this, first = delay.count() == 0](boost::system::error_code cancelled) {
    if (cancelled) return;
    try {
      if (forced_) {
        End(*forced_);
      } else if (std::optional<Descriptor> turn = settings_.host_lock.TryAcquire()) {
        Start(std::move(*turn));
      } else {
        v1::Progress progress;
        progress.set_phase("waiting");
        progress.set_note("another agent is benchmarking this host");
        if (first) handlers_.on_progress(progress);
        AwaitTurn(kTurnPoll);
      }
    } catch (const std::exception& error) {
      End(Ending(v1::RUN_STATE_FAILED, reason::kError, error.what()));
    }
  });
}

void Execution::Start(Descriptor turn) {
  usable_cpus_ = UsableCpus();
  throttled_before_ = cgroup_.ThrottledPeriods();
  kills_before_ = OutOfMemoryKills();
  const auto on_events = [this](std::string_view bytes) {
    findings_.Read(bytes);
    if (auto progress = findings_.TakeProgress()) handlers_.on_progress(std::move(*progress));
  };
  child_ = std::make_unique<Child>(io_, RunnerCommand(settings_, task_, usable_cpus_),
                                   settings_.state / "scratch", std::move(turn),
                                   Child::Handlers{.on_output = handlers_.on_output,
                                                   .on_events = on_events,
                                                   .on_exit = [this](int status) { OnExit(status); }});
  const std::chrono::nanoseconds timeout = Timeout(task_.stopping());
  timer_.expires_after(timeout);
  timer_.async_wait([this, timeout](boost::system::error_code cancelled) {
    if (cancelled) return;
    Stop(Ending(
        v1::RUN_STATE_FAILED, reason::kTimeout,
        fmt::format("it was still running after {}; --timeout allows longer", FormatDuration(timeout))));
  });
}

void Execution::OnExit(int wait_status) {
  if (!forced_ && WIFSIGNALED(wait_status) && WTERMSIG(wait_status) == SIGKILL &&
      OutOfMemoryKills() > kills_before_) {
    forced_ =
        Ending(v1::RUN_STATE_FAILED, reason::kOutOfMemory, "the kernel killed the runner for lack of memory");
  }
  const Circumstances circumstances{.usable_cpus = usable_cpus_,
                                    .throttled_periods = cgroup_.ThrottledPeriods() - throttled_before_,
                                    .shared_host = settings_.host_lock.shared};
  v1::Outcome outcome = forced_ ? *forced_ : findings_.Conclude(wait_status, circumstances);
  if (outcome.has_result()) {
    for (const auto& [name, value] : DescribeMachine())
      (*outcome.mutable_result()->mutable_environment())[name] = value;
  }
  End(std::move(outcome));
}

void Execution::End(v1::Outcome outcome) {
  ended_ = true;
  timer_.cancel();
  // Posted, so that handlers which are already due still find this object.
  boost::asio::post(io_, [on_end = handlers_.on_end, outcome = std::move(outcome)] { on_end(outcome); });
}

}  // namespace regatta
