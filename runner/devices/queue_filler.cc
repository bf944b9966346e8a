#include "runner/devices/queue_filler.h"

#include <ATen/ATen.h>

#include <cmath>
#include <string_view>

#include "runner/devices/current_failure.h"

namespace regatta::runner {

void QueueFiller::FillQueue(Seconds duration) try {
  if (side_ == 0) Calibrate();
  if (product_time_ > Seconds::zero()) QueueProducts(std::llround(std::ceil(duration / product_time_)));
} catch (const std::exception&) {
  if (std::string_view(CurrentFailure().reason()) != kOutOfMemory) throw;
  product_time_ = {};
}

void QueueFiller::Calibrate() {
  constexpr Seconds kShortestProduct = std::chrono::milliseconds(1);
  constexpr std::int64_t kLargestSide = 8192;
  for (side_ = 128; product_time_ < kShortestProduct && side_ < kLargestSide;) {
    side_ *= 2;
    product_time_ = Seconds::max();
    for (int call = 0; call < 3; ++call) {  // The first may load a library, or compile.
      const auto start = std::chrono::steady_clock::now();
      QueueProducts(1);
      device_.Synchronize();
      product_time_ = std::min<Seconds>(product_time_, std::chrono::steady_clock::now() - start);
    }
  }
}

// The matrices are given back at once, so that they take no memory from the measured steps.
void QueueFiller::QueueProducts(std::int64_t count) const {
  const at::Tensor factor = at::zeros({side_, side_}, device_.torch());
  device_.EndStep();
  for (std::int64_t i = 0; i < count; ++i) {
    const at::Tensor product = factor.mm(factor);
    device_.EndStep();
  }
}

}  // namespace regatta::runner
