#include "runner/devices/device.h"

#include <ATen/DeviceAccelerator.h>
#include <torch/cuda.h>
#include <torch/mps.h>
#include <torch/version.h>

#include <algorithm>

#include "runner/harness/failure.h"

namespace regatta::runner {
namespace {

std::string Choose(const std::string& kind, const RegattaHost& host) {
  if (kind == "cpu") return kind;  // Without waking a GPU's driver.
  const std::vector<std::string> available = Device::Available(host);
  if (kind.empty()) return available.front();
  if (std::ranges::count(available, kind) == 0)
    throw Failure(kUnsupported, "this runtime finds no ", kind, " device");
  return kind;
}

// Work that the Python host calls back. An exception cannot unwind through Python's frames, so it is stored
// and rethrown afterwards.
struct HostCallback {
  static void Run(void* callback) {
    try {
      static_cast<HostCallback*>(callback)->work();
    } catch (const std::exception&) {
      static_cast<HostCallback*>(callback)->error = std::current_exception();
    }
  }

  std::function<void()> work;
  std::exception_ptr error;
};

template <typename... Arguments>
std::int64_t Call(std::int64_t (*callback)(Arguments...), Arguments... arguments) {
  const std::int64_t answer = callback != nullptr ? callback(arguments...) : 0;
  if (answer < 0) throw Failure("error", "the device failed; the log has the cause");
  return answer;
}

}  // namespace

std::vector<std::string> Device::Available(const RegattaHost& host) {
  std::vector<std::string> kinds;
  std::istringstream offered(host.devices);
  for (std::string kind; offered >> kind;) {
    if (kind == "cpu" && torch::cuda::is_available()) kinds.emplace_back("cuda");
    if (kind == "cpu" && torch::mps::is_available()) kinds.emplace_back("mps");
    kinds.push_back(kind);
  }
  return kinds;
}

Device::Device(const std::string& kind, const RegattaHost& host)
    : kind_(Choose(kind, host)), device_(kind_), host_(host) {}

void Device::EndStep() const { Call(host_.end_step); }

std::function<void()> Device::Record(std::function<void()> work) const {
  const auto callback = std::make_shared<HostCallback>(HostCallback{.work = std::move(work)});
  const std::int64_t graph = Call(host_.record, &HostCallback::Run, static_cast<void*>(callback.get()));
  if (callback->error) std::rethrow_exception(callback->error);
  return [replay = host_.replay, graph, callback] { Call(replay, graph); };
}

std::int64_t Device::Compilations() const { return Call(host_.compilations) + counted_compilations_; }

#if TORCH_VERSION_MAJOR > 2 || TORCH_VERSION_MINOR >= 9
std::optional<double> Device::PeakAllocated() const {
  if (!device_.is_cuda()) return std::nullopt;
  return at::accelerator::getDeviceStats(at::accelerator::getDeviceIndex()).allocated_bytes[0].peak;
}

void Device::ForgetPeak() const {
  if (device_.is_cuda()) at::accelerator::resetPeakStats(at::accelerator::getDeviceIndex());
}
#else  // Older releases tell it only through the CUDA toolkit's headers.
std::optional<double> Device::PeakAllocated() const { return std::nullopt; }

void Device::ForgetPeak() const {}
#endif

void Device::Synchronize() const {
  EndStep();
  Call(host_.wait);
  if (device_.is_cuda()) torch::cuda::synchronize();
  if (device_.is_mps()) torch::mps::synchronize();
}

}  // namespace regatta::runner
