#pragma once

#include <c10/core/ScalarType.h>

#include "runner/catalog/catalog.h"

namespace regatta::runner {

// Applies the `dtype` parameter, and returns the type that products are computed in. TF32 is on for `tf32`
// and off for every other, whatever PyTorch's default, and is recorded. What the device cannot do is
// `unsupported`.
c10::ScalarType ApplyPrecision(const Context& context);

// The same without recording anything.
c10::ScalarType UsePrecision(const Device& device, const std::string& dtype);

// Whether it is bf16 on a device that has no instructions for that, as far as is known.
bool IsEmulated(const Device& device, const std::string& dtype);

// While it lives, this thread's products and convolutions are computed in a 16-bit `type`, and what needs the
// range stays in fp32. For any other type it does nothing.
class Autocast {
 public:
  Autocast(c10::DeviceType device, c10::ScalarType type);
  Autocast(const Autocast&) = delete;
  ~Autocast();

 private:
  c10::DeviceType device_;
  bool enabled_;
};

}  // namespace regatta::runner
