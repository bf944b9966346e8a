#pragma once

#include <c10/core/Device.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "runner/devices/host.h"

namespace regatta::runner {

class Device {
 public:
  // The kinds that this build can use on this machine, best first.
  static std::vector<std::string> Available(const RegattaHost& host);

  // Empty means the best. A kind that is not available is `unsupported`, and never swapped for another.
  Device(const std::string& kind, const RegattaHost& host);

  const std::string& kind() const { return kind_; }
  c10::Device torch() const { return device_; }

  // Whether it works through a queue while the host goes on.
  bool queues() const { return !device_.is_cpu(); }

  // Whether it may gather operators into a graph, which it compiles and runs when a step ends.
  bool defers() const { return host_.end_step != nullptr; }
  void EndStep() const;

  // Whether it can keep the operators that `work` calls, for the returned function to run.
  bool records() const { return host_.record != nullptr; }
  std::function<void()> Record(std::function<void()> work) const;

  // How many compilations the device has reported, plus those passed to CountCompilation.
  std::int64_t Compilations() const;
  void CountCompilation() const { ++counted_compilations_; }

  // Ends the step, and returns once all the work that was started on it is done.
  void Synchronize() const;

  // The most bytes that tensors have held on it at once. Absent unless it is a CUDA device, and PyTorch
  // is 2.9 or later.
  std::optional<double> PeakAllocated() const;
  void ForgetPeak() const;

 private:
  std::string kind_;
  c10::Device device_;
  RegattaHost host_;
  mutable std::int64_t counted_compilations_ = 0;
};

}  // namespace regatta::runner
