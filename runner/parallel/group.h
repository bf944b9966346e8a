#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "runner/devices/host.h"

namespace regatta::runner {

// The samples of a global batch that fall to one rank.
struct Share {
  std::int64_t first = 0;
  std::int64_t count = 0;
  std::int64_t whole = 0;
  // Its part of the whole. A rank that a short batch leaves without a sample computes one that weighs
  // nothing.
  double weight = 1;
};

// The processes that make a run together, one for each device. A process that runs alone is a group of one.
// Every rank must make the same collective calls in the same order.
class Group {
 public:
  explicit Group(const RegattaHost& host);

  int rank() const { return rank_; }
  int size() const { return size_; }

  Share ShareOf(std::int64_t samples) const;

  // Starts to replace a tensor on the device with its sum over the ranks. The sum is there once the result
  // has been called.
  std::function<void()> StartSum(const at::Tensor& tensor) const;

  // Element by element, over the ranks.
  std::vector<double> Sum(std::vector<double> values) const;
  std::vector<double> Max(std::vector<double> values) const;

  // Throws unless it has this many ranks, and all of them take part in a sum on the device.
  void Verify(std::int64_t ranks, c10::Device device) const;

 private:
  std::string device_group_;
  std::string cpu_group_;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace regatta::runner
