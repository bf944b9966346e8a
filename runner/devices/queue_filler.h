#pragma once

#include <ATen/core/Tensor.h>

#include "runner/devices/device.h"
#include "runner/harness/request.h"

namespace regatta::runner {

// Keeps a device busy with matrix products, which take the host next to no time to launch.
class QueueFiller {
 public:
  explicit QueueFiller(const Device& device) : device_(device) {}

  // Queues products for at least this long. The first call finds out how long one takes. If there is no
  // memory for them, it queues nothing.
  void FillQueue(Seconds duration);

 private:
  void Calibrate();
  void QueueProducts(std::int64_t count) const;

  const Device& device_;
  std::int64_t side_ = 0;
  Seconds product_time_{};
};

}  // namespace regatta::runner
