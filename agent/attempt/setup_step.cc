#include "agent/attempt/setup_step.h"

#include <boost/asio/post.hpp>
#include <unistd.h>

#include "agent/attempt/launch.h"
#include "agent/attempt/setup_cache.h"
#include "agent/process/folder_removal.h"
#include "base/printable.h"
#include "core/types/run_state.h"
#include "system/program.h"

namespace regatta {
namespace {

class ProcessAfterSetup final : public Process {
 public:
  ProcessAfterSetup(const AttemptContext& context, const v1::Task& task, Handlers handlers) {
    Handlers for_setup = handlers;
    for_setup.on_end = [this, context, task, handlers = std::move(handlers)](v1::Outcome outcome) {
      if (stopped_) outcome = *stopped_;
      try {
        if (outcome.state() == v1::RUN_STATE_SUCCEEDED) {
          current_ = context.start_process(context, task, handlers, std::nullopt);
          return;
        }
      } catch (const std::exception& error) {
        outcome = MakeOutcome(v1::RUN_STATE_FAILED, reason::kError, error.what());
      }
      DiscardFolder(PreparedFolder(context, task));
      handlers.on_end(std::move(outcome));
    };
    current_ = std::make_unique<SetupStep>(context, task, std::move(for_setup));
  }

  void Stop(v1::Outcome outcome) override {
    stopped_ = outcome;
    current_->Stop(std::move(outcome));
  }

  // A command runs to its end, and takes no turns.
  void Pause() override {}
  void Resume() override {}
  void Signal(bool /*another_turn*/) override {}

 private:
  std::unique_ptr<Activity> current_;
  std::optional<v1::Outcome> stopped_;
};

}  // namespace

SetupStep::SetupStep(AttemptContext context, v1::Task task, Handlers handlers)
    : context_(std::move(context)),
      task_(std::move(task)),
      handlers_(std::move(handlers)),
      key_(SetupKey(context_.settings, task_)) {
  v1::Progress progress;
  progress.set_phase("setup");
  handlers_.on_progress(progress);
  if (SetupCache(context_.settings).Has(key_)) {
    handlers_.on_output("[regatta: the set-up step is cached]\n");
    CopyResult(std::nullopt);
  } else {
    RunStep();
  }
}

void SetupStep::Stop(v1::Outcome outcome) {
  if (!failure_) failure_ = std::move(outcome);
  copying_.request_stop();
  if (step_) step_->Stop();
}

void SetupStep::RunStep() {
  Invocation invocation = LaunchSetup(context_, task_);
  const auto on_exit = [this, work = invocation.folder / "work"](const Exit& exit) {
    if (exit.wait_status != 0 && !failure_) {
      failure_ = MakeOutcome(v1::RUN_STATE_FAILED, reason::kSetupFailed,
                             "its set-up step " + DescribeExit(exit.wait_status));
    }
    failure_ ? End() : CopyResult(work);
  };
  step_ = std::make_unique<Child>(
      context_.io, std::move(invocation),
      Child::Handlers{
          .on_output = handlers_.on_output, .on_events = [](std::string_view) {}, .on_exit = on_exit},
      [this](const std::filesystem::path& scratch) {
        PrepareScratchFolder(context_, task_, scratch, WorkFiles::kUpload);
      });
}

void SetupStep::CopyResult(std::optional<std::filesystem::path> work) {
  copying_ = std::jthread(
      [this, work = std::move(work), target = PreparedFolder(context_, task_)](const std::stop_token& stop) {
        std::string fault;
        try {
          const SetupCache cache(context_.settings);
          if (work) cache.Save(key_, *work, stop);
          DiscardFolder(target);
          std::filesystem::create_directories(target.parent_path());
          cache.CopyTo(key_, target, stop);
          sync();  // Writing the copy out later would disturb the benchmark.
        } catch (const std::exception& error) {
          fault = "cannot copy what its set-up step left: " + Printable(error.what());
        }
        boost::asio::post(context_.io, [this, fault] {
          if (!fault.empty() && !failure_)
            failure_ = MakeOutcome(v1::RUN_STATE_FAILED, reason::kSetupFailed, fault);
          End();
        });
      });
}

// on_end may destroy this object, so it is posted behind any handlers that are already queued.
void SetupStep::End() {
  boost::asio::post(context_.io, [this] {
    step_.reset();  // The command gets the same folder.
    const auto on_end = handlers_.on_end;
    on_end(failure_.value_or(MakeOutcome(v1::RUN_STATE_SUCCEEDED, "", "")));
  });
}

std::unique_ptr<Process> StartAfterSetup(const AttemptContext& context, const v1::Task& task,
                                         Activity::Handlers handlers) {
  return std::make_unique<ProcessAfterSetup>(context, task, std::move(handlers));
}

}  // namespace regatta
