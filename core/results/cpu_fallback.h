#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "regatta/v1/run.pb.h"

namespace regatta {

// Watches a child's output for the warnings with which frameworks move work to the CPU, and carry on.
class CpuFallbackDetector {
 public:
  // Takes the output, cut anywhere.
  void Read(std::string_view bytes);

  // One operator on the CPU flags the result. A whole job on the CPU is no result for the device that was
  // asked for.
  void Judge(const std::string& device, v1::Outcome& outcome) const;

 private:
  std::string recent_;
  std::optional<std::string> operator_;
  std::string abandonment_;  // The warning.
};

}  // namespace regatta
