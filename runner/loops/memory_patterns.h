#pragma once

#include <ATen/ATen.h>

#include <cstdint>
#include <vector>

#include "runner/devices/device.h"

namespace regatta::runner {

// Holds a device's free memory, to write patterns over it and read them back. Each word depends on its place,
// so that two addresses which reach one cell are noticed too.
class MemoryPatterns {
 public:
  // Takes up to this many bytes, and leaves a little for its own work.
  MemoryPatterns(const Device& device, double most_bytes);

  double bytes() const;
  const std::vector<at::Tensor>& pieces() const { return pieces_; }

  // `~key` gives each bit the opposite value.
  void Write(std::int32_t key);

  // Returns how many words differ from what Write wrote. It overwrites them.
  std::int64_t CountErrors(std::int32_t key);

 private:
  const Device& device_;
  at::Tensor noise_;
  std::vector<at::Tensor> pieces_;
};

}  // namespace regatta::runner
