#include "runner/device.h"

#include <torch/cuda.h>
#include <torch/mps.h>

#include <algorithm>

#include <ATen/DeviceAccelerator.h>
#include "runner/harness/failure.h"

namespace regatta::runner {
namespace {

std::string Choose(const std::string& kind) {
  if (kind == "cpu") return kind;  // Without waking a GPU's driver.
  const std::vector<std::string> available = Device::Available();
  if (kind.empty()) return available.front();
  if (std::ranges::count(available, kind) == 0)
    throw Failure(kUnsupported, "this runtime finds no ", kind, " device");
  return kind;
}

}  // namespace

std::vector<std::string> Device::Available() {
  std::vector<std::string> kinds;
  if (torch::cuda::is_available()) kinds.emplace_back("cuda");
  if (torch::mps::is_available()) kinds.emplace_back("mps");
  kinds.emplace_back("cpu");
  return kinds;
}

Device::Device(const std::string& kind) : kind_(Choose(kind)), device_(kind_) {}

std::optional<double> Device::PeakAllocated() const {
  if (!device_.is_cuda()) return std::nullopt;
  return at::accelerator::getDeviceStats(at::accelerator::getDeviceIndex()).allocated_bytes[0].peak;
}

void Device::Synchronize() const {
  if (device_.is_cuda()) torch::cuda::synchronize();
  if (device_.is_mps()) torch::mps::synchronize();
}

}  // namespace regatta::runner
