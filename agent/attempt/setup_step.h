#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <thread>

#include "agent/attempt/activity.h"
#include "agent/process/child.h"

namespace regatta {

// Runs a command's set-up step unless its result is cached, and then copies that result to PreparedFolder. It
// succeeds without a result.
class SetupStep final : public Activity {
 public:
  SetupStep(AttemptContext context, v1::Task task, Handlers handlers);

  void Stop(v1::Outcome outcome) override;

 private:
  void RunStep();
  // Does the copying on another thread. `work` is the folder to cache first, if the step has just run.
  void CopyResult(std::optional<std::filesystem::path> work);
  void End();

  AttemptContext context_;
  v1::Task task_;
  Handlers handlers_;
  std::string key_;
  std::optional<v1::Outcome> failure_;
  std::unique_ptr<Child> step_;
  std::jthread copying_;
};

// Starts a SetupStep, and then the task's process. The sides of an A/B run start like this, since each of
// their processes needs a fresh copy.
std::unique_ptr<Process> StartAfterSetup(const AttemptContext& context, const v1::Task& task,
                                         Activity::Handlers handlers);

}  // namespace regatta
