#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "regatta/v1/job_service.pb.h"

namespace regatta {

// A job's progress on standard error: redrawn in place on a terminal, and otherwise a line for each change.
class ProgressView {
 public:
  void Show(const v1::GetJobResponse& state);
  void ShowError(std::string_view message);
  void Erase();

 private:
  void Draw(const std::vector<std::string>& lines);

  std::vector<std::string> drawn_;
};

}  // namespace regatta
