#pragma once

#include <memory>
#include <optional>
#include <thread>
#include <vector>

#include "agent/attempt/activity.h"
#include "agent/process/child.h"

namespace regatta {

// Fetches what a task needs before its clock starts: its upload, and then its images. It succeeds without a
// result.
class Preparation final : public Activity {
 public:
  static bool IsNeeded(const v1::Task& task);

  Preparation(AttemptContext context, const v1::Task& task, Handlers handlers);

  void Stop(v1::Outcome outcome) override;

 private:
  // Pulls the next image, or ends.
  void Proceed();
  void Fail(std::string_view message);

  AttemptContext context_;
  Handlers handlers_;
  std::vector<std::string> images_;
  std::optional<v1::Outcome> failure_;
  std::unique_ptr<Child> pull_;
  std::jthread download_;
};

}  // namespace regatta
