#include "runner/parallel/group.h"

#include <ATen/ATen.h>
#include <torch/csrc/distributed/c10d/GroupRegistry.hpp>

#include "runner/harness/failure.h"

namespace regatta::runner {
namespace {

c10::intrusive_ptr<c10d::Work> StartReducing(const std::string& group, const at::Tensor& tensor,
                                             c10d::ReduceOp::RedOpType operation) {
  std::vector<at::Tensor> tensors = {tensor};
  c10d::AllreduceOptions options;
  options.reduceOp = operation;
  return c10d::resolve_process_group(group)->allreduce(tensors, options);
}

std::vector<double> Reduce(const std::string& group, std::vector<double> values,
                           c10d::ReduceOp::RedOpType operation) {
  if (!group.empty())
    StartReducing(group, at::from_blob(values.data(), {std::ssize(values)}, at::kDouble), operation)->wait();
  return values;
}

}  // namespace

Group::Group(const RegattaHost& host) {
  if (host.cpu_group == nullptr) return;
  device_group_ = host.device_group;
  cpu_group_ = host.cpu_group;
  const auto group = c10d::resolve_process_group(cpu_group_);
  rank_ = group->getRank();
  size_ = group->getSize();
}

Share Group::ShareOf(std::int64_t samples) const {
  const std::int64_t first = samples * rank_ / size_;
  const std::int64_t count = (samples * (rank_ + 1) / size_) - first;
  return {.first = first,
          .count = std::max<std::int64_t>(count, 1),
          .whole = samples,
          .weight = static_cast<double>(count) / static_cast<double>(samples)};
}

std::function<void()> Group::StartSum(const at::Tensor& tensor) const {
  if (size_ == 1) return [] {};
  return [work = StartReducing(device_group_, tensor, c10d::ReduceOp::SUM)] {
    if (work) work->wait();
  };
}

std::vector<double> Group::Sum(std::vector<double> values) const {
  return Reduce(cpu_group_, std::move(values), c10d::ReduceOp::SUM);
}

std::vector<double> Group::Max(std::vector<double> values) const {
  return Reduce(cpu_group_, std::move(values), c10d::ReduceOp::MAX);
}

void Group::Verify(std::int64_t ranks, c10::Device device) const {
  if (ranks != size_)
    throw Failure(kUnsupported, "it needs ", ranks, " ranks and has ", size_, "; regatta-host starts them");
  if (size_ == 1) return;
  if (device.is_mps() || device.is_lazy())
    throw Failure(kUnsupported, "there is only one ", device, " device");
  const at::Tensor one = at::ones({1}).to(device);
  StartSum(one)();
  if (one.item<int>() != size_)
    throw Failure(kUnsupported, "a sum on ", device, " reached ", one.item<int>(), " of the ", size_,
                  " ranks");
}

}  // namespace regatta::runner
