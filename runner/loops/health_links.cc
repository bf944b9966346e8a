#include "runner/loops/health_links.h"

#include <ATen/ATen.h>
#include <torch/cuda.h>

#include <algorithm>
#include <chrono>
#include <vector>

#include "runner/harness/failure.h"

namespace regatta::runner {
namespace {

// In GB/s. The first copy also sets the link up, and is not timed.
double TimeCopies(const at::Tensor& from, at::Tensor& to, Seconds budget) {
  const auto copy = [&] {
    to.copy_(from);
    for (const c10::Device device : {from.device(), to.device()}) {
      if (device.is_cuda()) torch::cuda::synchronize(device.index());
    }
  };
  copy();
  const auto start = std::chrono::steady_clock::now();
  double bytes = 0;
  Seconds elapsed{};
  while (elapsed < budget) {
    copy();
    bytes += static_cast<double>(from.nbytes());
    elapsed = std::chrono::steady_clock::now() - start;
  }
  return bytes / elapsed.count() / 1e9;
}

}  // namespace

void MeasureLinks(const Context& context, Seconds each) {
  if (!context.device.torch().is_cuda()) return;
  constexpr std::int64_t kWords = 1 << 26;
  const at::Tensor sent = at::randint(INT32_MIN, INT32_MAX, {kWords}, at::kInt).pin_memory();
  at::Tensor returned = at::empty_like(sent).pin_memory();
  std::vector<at::Tensor> own;
  std::vector<at::Tensor> received;
  std::vector<double> errors(static_cast<std::size_t>(torch::cuda::device_count()));
  context.events.Progress("measure", {}, "links");
  for (std::size_t i = 0; i < errors.size(); ++i) {
    own.push_back(
        at::zeros({kWords}, at::device({at::kCUDA, static_cast<c10::DeviceIndex>(i)}).dtype(at::kInt)));
    received.push_back(at::zeros_like(own[i]));
    const double to_device = TimeCopies(sent, own[i], each);
    context.events.Metric(Text("host_link_", i), std::min(to_device, TimeCopies(own[i], returned, each)),
                          "GB/s");
    if (!returned.equal(sent)) errors[i] += returned.ne(sent).count_nonzero().item<double>();
  }
  // A card whose own array arrived wrong would pass the blame on.
  const std::vector<double> from_host = errors;
  for (std::size_t i = 0; i < own.size(); ++i) {
    for (std::size_t j = i + 1; j < own.size(); ++j) {
      const double there = TimeCopies(own[i], received[j], each / 4);
      context.events.Metric(Text("peer_link_", i, "_", j),
                            std::min(there, TimeCopies(own[j], received[i], each / 4)), "GB/s");
      if (from_host[i] + from_host[j] > 0) continue;
      for (const std::size_t k : {i, j}) errors[k] += received[k].ne(own[k]).count_nonzero().item<double>();
    }
  }
  for (std::size_t i = 0; i < errors.size(); ++i)
    context.events.Metric(Text("copy_errors_", i), errors[i], "count");
}

}  // namespace regatta::runner
