#pragma once

#include <c10/core/Device.h>

#include <optional>
#include <string>
#include <vector>

namespace regatta::runner {

class Device {
 public:
  // The kinds that this build can use on this machine, best first.
  static std::vector<std::string> Available();

  // Empty means the best. A kind that is not available is `unsupported`, and never swapped for another.
  explicit Device(const std::string& kind);

  const std::string& kind() const { return kind_; }
  c10::Device torch() const { return device_; }

  // Returns once all the work that was started on it is done.
  void Synchronize() const;

  // The most bytes that tensors have held on it at once. Absent unless it is a CUDA device.
  std::optional<double> PeakAllocated() const;

 private:
  std::string kind_;
  c10::Device device_;
};

}  // namespace regatta::runner
