#include "agent/attempt/task_process.h"

#include <boost/asio/post.hpp>
#include <sys/wait.h>

#include <csignal>

#include "agent/attempt/launch.h"
#include "agent/probes/support/host.h"
#include "core/metrics/values.h"
#include "core/types/run_state.h"

namespace regatta {

Trial::Trial(const Site& site, const v1::Task& task, Handlers handlers, std::optional<Turns> turns)
    : site_(site),
      task_(task),
      handlers_(std::move(handlers)),
      turns_(std::move(turns)),
      findings_(task.has_command() ? "the command" : "the runner"),
      log_(task.has_command() ? std::optional<CommandLog>(std::in_place, task.command()) : std::nullopt),
      cgroup_(site.settings.system_root),
      usable_cpus_(cgroup_.UsableCpus(SchedulableCpus())),
      throttled_before_(cgroup_.ThrottledPeriods()),
      kills_before_(OutOfMemoryKills()),
      child_(site.io, Prepare(),
             {.on_output = [this](std::string_view bytes) { OnOutput(bytes); },
              .on_events = [this](std::string_view bytes) { OnEvents(bytes); },
              .on_exit = [this](const Exit& exit) { OnExit(exit); }},
             [this](const std::filesystem::path& scratch) { Furnish(site_, task_, scratch); }) {}

void Trial::Stop(v1::Outcome outcome) {
  if (!forced_) forced_ = std::move(outcome);
  child_.Stop();
}

Invocation Trial::Prepare() const {
  Allowance allowance{.cpus = usable_cpus_};
  if (const std::int64_t free = FreeMemory(); free > 0)
    allowance.memory = cgroup_.UsableMemory(free) / (turns_ ? 2 : 1);
  if (turns_) allowance.turns = turns_->expected;
  return Launch(site_, task_, turns_ ? turns_->side : "run", allowance);
}

void Trial::OnOutput(std::string_view bytes) {
  fallback_.Read(bytes);
  handlers_.on_output(bytes);
  if (!log_) return;
  log_->Read(bytes);
  if (auto progress = log_->TakeProgress()) handlers_.on_progress(std::move(*progress));
}

void Trial::OnEvents(std::string_view bytes) {
  findings_.Read(bytes);
  if (!findings_.excess().empty() && !forced_)
    Stop(Ending(v1::RUN_STATE_FAILED, reason::kBadResult, findings_.excess()));
  if (auto progress = findings_.TakeProgress()) handlers_.on_progress(std::move(*progress));
  if (findings_.TakeWaiting() && turns_) turns_->on_turn();
}

v1::Outcome Trial::Conclude(const Exit& exit) {
  if (log_) {
    v1::Result found = log_->Finish();
    if (!found.metrics().contains("total_time"))
      SetValue(found, "total_time", Seconds(exit.lifetime).count(), "s");
    findings_.Offer(found);
  }
  const Circumstances circumstances{
      .usable_cpus = usable_cpus_,
      .throttled_periods = cgroup_.ThrottledPeriods() - throttled_before_,
      .shared_host = site_.settings.host_lock.shared || task_.rendezvous().shares_host()};
  v1::Outcome outcome = findings_.Conclude(exit.wait_status, circumstances);
  if (outcome.reason() != reason::kError && outcome.reason() != reason::kCrashed) return outcome;
  // The process that is killed may be a worker, whose launcher then exits with a status.
  const bool killed = !WIFSIGNALED(exit.wait_status) || WTERMSIG(exit.wait_status) == SIGKILL;
  if (killed && OutOfMemoryKills() > kills_before_)
    return Ending(v1::RUN_STATE_FAILED, reason::kOutOfMemory, "the kernel killed it for lack of memory");
  if (log_ && !log_->memory_complaint().empty())
    return Ending(v1::RUN_STATE_FAILED, reason::kOutOfMemory, "it said: " + log_->memory_complaint());
  return outcome;
}

void Trial::OnExit(const Exit& exit) {
  v1::Outcome outcome = forced_ ? *forced_ : Conclude(exit);
  fallback_.Judge(task_.device(), outcome);
  // Posted, so that handlers which are already due still find this object.
  boost::asio::post(site_.io, [on_end = handlers_.on_end, outcome = std::move(outcome)] { on_end(outcome); });
}

}  // namespace regatta
