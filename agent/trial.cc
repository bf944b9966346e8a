#include "agent/trial.h"

#include <fmt/format.h>
#include <sys/wait.h>
#include <boost/asio/post.hpp>

#include <csignal>

#include "agent/probes/host.h"
#include "agent/runtimes.h"
#include "core/command.h"
#include "core/devices.h"
#include "core/run_state.h"
#include "core/runtimes.h"
#include "core/stopping.h"

namespace regatta {

Trial::Trial(const Site& site, const v1::Task& task, Handlers handlers, std::optional<Turns> turns)
    : site_(site),
      task_(task),
      handlers_(std::move(handlers)),
      turns_(std::move(turns)),
      findings_(task.has_command() ? "the command" : "the runner"),
      cgroup_(site.settings.system_root),
      usable_cpus_(cgroup_.UsableCpus(SchedulableCpus())),
      throttled_before_(cgroup_.ThrottledPeriods()),
      kills_before_(OutOfMemoryKills()),
      child_(site.io, Prepare(),
             {.on_output = [this](std::string_view bytes) { OnOutput(bytes); },
              .on_events = [this](std::string_view bytes) { OnEvents(bytes); },
              .on_exit = [this](const Exit& exit) { OnExit(exit); }}) {}

void Trial::Stop(v1::Outcome outcome) {
  if (!forced_) forced_ = std::move(outcome);
  child_.Stop();
}

Invocation Trial::Prepare() const {
  const std::filesystem::path scratch = site_.settings.state / "scratch" / (turns_ ? turns_->side : "run");
  return {.argv = task_.workload() == kCommand ? FillArguments(task_) : RunnerArguments(scratch),
          .variables = Grant(site_.agent, task_).Variables(),
          .folder = scratch,
          .host_lock = site_.host_lock};
}

std::vector<std::string> Trial::RunnerArguments(const std::filesystem::path& scratch) const {
  std::vector<std::string> argv = {RunnerOf(site_.settings, RuntimeFor(site_.agent, task_)->name()),
                                   "run",
                                   task_.workload(),
                                   "device=" + KindOf(task_.device()),
                                   fmt::format("--cpus={}", usable_cpus_),
                                   "--cache=" + (site_.settings.state / "cache").string()};
  if (const std::int64_t free = FreeMemory(); free > 0) {
    argv.push_back(fmt::format("--memory={}", cgroup_.UsableMemory(free) / (turns_ ? 2 : 1)));
  }
  if (task_.profile()) argv.emplace_back("--profile=yes");
  for (const auto& [name, value] : task_.params()) {
    if (name != kRuntime) argv.push_back(fmt::format("{}={}", name, value));
  }
  const v1::Stopping& stopping = task_.stopping();
  if (turns_) argv.push_back("--turns=" + Child::TurnsPath(scratch).string());
  if (turns_ || stopping.has_duration()) {
    argv.push_back(
        fmt::format("--seconds={}", (turns_ ? turns_->expected : FromProto(stopping.duration())).count()));
  }
  if (stopping.has_precision()) argv.push_back(fmt::format("--precision={}", stopping.precision()));
  if (stopping.has_until()) argv.push_back("--until=" + FormatTarget(stopping.until()));
  return argv;
}

void Trial::OnOutput(std::string_view bytes) {
  fallback_.Read(bytes);
  handlers_.on_output(bytes);
}

void Trial::OnEvents(std::string_view bytes) {
  findings_.Read(bytes);
  if (auto progress = findings_.TakeProgress()) handlers_.on_progress(std::move(*progress));
  if (findings_.TakeWaiting() && turns_) turns_->on_turn();
}

void Trial::OnExit(const Exit& exit) {
  const bool killed = WIFSIGNALED(exit.wait_status) && WTERMSIG(exit.wait_status) == SIGKILL;
  if (!forced_ && killed && OutOfMemoryKills() > kills_before_) {
    forced_ = Ending(v1::RUN_STATE_FAILED, reason::kOutOfMemory, "the kernel killed it for lack of memory");
  }
  if (task_.has_command()) findings_.Offer("total_time", Seconds(exit.lifetime).count(), "s");
  const Circumstances circumstances{.usable_cpus = usable_cpus_,
                                    .throttled_periods = cgroup_.ThrottledPeriods() - throttled_before_,
                                    .shared_host = site_.settings.host_lock.shared};
  v1::Outcome outcome = forced_ ? *forced_ : findings_.Conclude(exit.wait_status, circumstances);
  fallback_.Judge(task_.device(), outcome);
  // Posted, so that handlers which are already due still find this object.
  boost::asio::post(site_.io, [on_end = handlers_.on_end, outcome = std::move(outcome)] { on_end(outcome); });
}

}  // namespace regatta
