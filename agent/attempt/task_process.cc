#include "agent/attempt/task_process.h"

#include <boost/asio/post.hpp>
#include <sys/wait.h>

#include <csignal>

#include "agent/attempt/event_collector.h"
#include "agent/attempt/kept_files.h"
#include "agent/attempt/launch.h"
#include "agent/attempt/log_reader.h"
#include "agent/probes/support/cgroup.h"
#include "agent/probes/support/host.h"
#include "agent/process/child.h"
#include "base/durations.h"
#include "core/metrics/values.h"
#include "core/plan/command.h"
#include "core/results/cpu_fallback.h"
#include "core/types/labels.h"
#include "core/types/params.h"
#include "core/types/run_state.h"
#include "core/types/workload_names.h"

namespace regatta {
namespace {

const char* NameOfProgram(const v1::Task& task) {
  if (task.workload() == kServing) return "the load generator";
  return task.has_command() ? "the command" : "the runner";
}

class TaskProcess final : public Process {
 public:
  TaskProcess(const AttemptContext& context, const v1::Task& task, Handlers handlers,
              std::optional<Turns> turns);

  void Stop(v1::Outcome outcome) override;
  void Pause() override { child_.Pause(); }
  void Resume() override { child_.Resume(); }
  void Signal(bool another_turn) override { child_.Signal(another_turn); }

 private:
  Invocation Prepare() const;
  void OnOutput(std::string_view bytes);
  void OnEvents(std::string_view bytes);
  v1::Outcome BuildOutcome(const Exit& exit);
  void AddWhatTheCommandLeft(v1::Outcome& outcome);
  void OnExit(const Exit& exit);
  void End(const Exit& exit);

  AttemptContext context_;
  v1::Task task_;
  Handlers handlers_;
  std::optional<Turns> turns_;
  EventCollector collector_;
  CpuFallbackDetector fallback_;
  std::unique_ptr<LogReader> log_;
  std::optional<v1::Outcome> forced_;
  bool exited_ = false;
  Cgroup cgroup_;
  int usable_cpus_;
  std::int64_t throttled_before_;
  std::int64_t kills_before_;
  Child child_;
};

TaskProcess::TaskProcess(const AttemptContext& context, const v1::Task& task, Handlers handlers,
                         std::optional<Turns> turns)
    : context_(context),
      task_(task),
      handlers_(std::move(handlers)),
      turns_(std::move(turns)),
      collector_(NameOfProgram(task)),
      log_(task.has_command() ? std::make_unique<LogReader>(context.io, task.command(), handlers_.on_progress)
                              : nullptr),
      cgroup_(context.settings.system_root),
      usable_cpus_(cgroup_.UsableCpus(SchedulableCpus())),
      throttled_before_(cgroup_.ThrottledPeriods()),
      kills_before_(OutOfMemoryKills()),
      child_(context.io, Prepare(),
             {.on_output = [this](std::string_view bytes) { OnOutput(bytes); },
              .on_events = [this](std::string_view bytes) { OnEvents(bytes); },
              .on_exit = [this](const Exit& exit) { OnExit(exit); }},
             [this](const std::filesystem::path& scratch) {
               PrepareScratchFolder(
                   context_, task_, scratch,
                   task_.command().setup().empty() ? WorkFiles::kUpload : WorkFiles::kAfterSetup);
             }) {}

void TaskProcess::Stop(v1::Outcome outcome) {
  if (exited_) return;  // It has finished, and only its output is still being read.
  if (!forced_) forced_ = std::move(outcome);
  child_.Stop();
}

Invocation TaskProcess::Prepare() const {
  ResourceLimits resources{.cpus = usable_cpus_};
  if (const std::int64_t free = FreeMemory(); free > 0)
    resources.memory = cgroup_.UsableMemory(free) / (turns_ ? 2 : 1);
  if (turns_) resources.turns = turns_->expected;
  // The processes of one health check or A/B run live side by side, so each needs a folder of its own.
  const std::string name = task_.workload() == kHealth ? ToLabelWord("health " + task_.device()) : "run";
  return Launch(context_, task_, turns_ ? turns_->side : name, resources);
}

void TaskProcess::OnOutput(std::string_view bytes) {
  fallback_.Read(bytes);
  handlers_.on_output(bytes);
  if (log_) log_->Add(bytes);
}

void TaskProcess::OnEvents(std::string_view bytes) {
  collector_.Read(bytes);
  handlers_.on_events();
  if (!collector_.excess().empty() && !forced_)
    Stop(MakeOutcome(v1::RUN_STATE_FAILED, reason::kBadResult, collector_.excess()));
  while (auto progress = collector_.TakeProgress()) handlers_.on_progress(std::move(*progress));
  if (collector_.TakeWaiting() && turns_) turns_->on_turn();
}

v1::Outcome TaskProcess::BuildOutcome(const Exit& exit) {
  const HostConditions conditions{
      .usable_cpus = usable_cpus_,
      .throttled_periods = cgroup_.ThrottledPeriods() - throttled_before_,
      .shared_host = context_.settings.host_lock.shared || task_.rendezvous().shares_host(),
      .multiplies = task_.workload() != "bandwidth" && task_.workload() != "allreduce"};
  v1::Outcome outcome = collector_.BuildOutcome(exit.wait_status, conditions);
  if (outcome.reason() != reason::kError && outcome.reason() != reason::kCrashed) return outcome;
  // The process that is killed may be a worker, whose launcher then exits with a status.
  const bool killed = !WIFSIGNALED(exit.wait_status) || WTERMSIG(exit.wait_status) == SIGKILL;
  if (killed && OutOfMemoryKills() > kills_before_)
    return MakeOutcome(v1::RUN_STATE_FAILED, reason::kOutOfMemory, "the kernel killed it for lack of memory");
  if (log_ && !log_->out_of_memory_line().empty())
    return MakeOutcome(v1::RUN_STATE_FAILED, reason::kOutOfMemory, "it said: " + log_->out_of_memory_line());
  return outcome;
}

void TaskProcess::AddWhatTheCommandLeft(v1::Outcome& outcome) {
  const v1::Command& command = task_.command();
  if (outcome.state() == v1::RUN_STATE_QUEUED) return;
  for (const std::string& remark :
       KeepFiles(command, child_.WorkFolder(), SecretMask(context_.settings.secrets), outcome)) {
    handlers_.on_output(fmt::format("[regatta: {}]\n", remark));
    if (outcome.has_result()) AddAssumption(*outcome.mutable_result(), remark);
  }
  if (!outcome.has_result()) return;
  // They are no part of the point, so `regatta explain` needs them here to show that they changed.
  Params& environment = *outcome.mutable_result()->mutable_environment();
  if (!command.name().empty()) environment[kCommand] = QuoteCommand(command);
  if (!command.setup().empty()) environment["setup"] = command.setup();
}

void TaskProcess::OnExit(const Exit& exit) {
  exited_ = true;
  log_ ? log_->WhenParsed([this, exit] { End(exit); }) : End(exit);
}

void TaskProcess::End(const Exit& exit) {
  if (log_) {
    v1::Result found = log_->Finish();
    if (!found.metrics().contains("total_time"))
      SetValue(found, "total_time", Seconds(exit.lifetime).count(), "s");
    collector_.SetDefaults(found);
  }
  v1::Outcome outcome = forced_ ? *forced_ : BuildOutcome(exit);
  fallback_.Judge(task_.device(), outcome);
  collector_.KeepEpochs(outcome);
  if (task_.has_command()) AddWhatTheCommandLeft(outcome);
  // on_end may destroy this object, so it is posted behind any handlers that are already queued.
  boost::asio::post(context_.io,
                    [on_end = handlers_.on_end, outcome = std::move(outcome)] { on_end(outcome); });
}

}  // namespace

std::unique_ptr<Process> StartTaskProcess(const AttemptContext& context, const v1::Task& task,
                                          Activity::Handlers handlers, std::optional<Process::Turns> turns) {
  return std::make_unique<TaskProcess>(context, task, std::move(handlers), std::move(turns));
}

}  // namespace regatta
