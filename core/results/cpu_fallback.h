#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "regatta/v1/run.pb.h"

namespace regatta {

// Watches a child's output for the warnings with which frameworks move work to the CPU, and carry on.
class CpuFallbackDetector {
 public:
  // Takes the next bytes of the output. They may end in the middle of a line.
  void Read(std::string_view bytes);

  // Flags the result if one operator fell back to the CPU. Fails the run if all of the work did.
  void Judge(const std::string& device, v1::Outcome& outcome) const;

 private:
  std::string recent_;
  std::optional<std::string> operator_;
  std::string whole_job_warning_;  // The warning that all of the work moved to the CPU.
};

}  // namespace regatta
