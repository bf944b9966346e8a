#include <ATen/ATen.h>

#include "runner/catalog/catalog.h"
#include "runner/harness/failure.h"

namespace regatta::runner {
namespace {

// Each rank starts with its own multiple of one random array, so every sum is a known multiple of it.
class AllReduce final : public Workload {
 public:
  explicit AllReduce(const Context& context)
      : group_(context.group),
        base_((at::rand({(context.params.Integer("mib") << 20) / std::int64_t{sizeof(float)}}) + 1)
                  .to(context.device.torch())) {
    if (group_.size() == 1)
      throw Failure(kUnsupported, "one device has nothing to exchange; raise devices or nodes");
  }

  Work Step() override {
    constexpr double kLargestFactor = 1e30;
    const double ranks = group_.size();
    if (!array_.defined() || factor_ > kLargestFactor) {
      array_ = base_ * (group_.rank() + 1);
      factor_ = (ranks + 1) / 2;
    }
    group_.StartSum(array_)();
    factor_ *= ranks;
    return {.amount = 2 * (ranks - 1) / ranks * static_cast<double>(array_.nbytes()) / 1e9};
  }

  void Check() override {
    if (!array_.cpu().allclose(base_.cpu() * factor_, /*rtol=*/1e-3))
      throw Failure(kWrongOutput, "the array is not the sum of every rank's");
  }

 private:
  const Group& group_;
  at::Tensor base_;
  at::Tensor array_;
  double factor_ = 0;  // The mean over the ranks.
};

CatalogEntry AllReduceEntry() {
  std::vector<Parameter> parameters = RankParameters(2);
  parameters.push_back(IntegerParameter("mib", "The size of the array", 25, 1, 1 << 16));
  return {
      {.name = "allreduce",
       .summary = "Sums an fp32 array over several devices, as data-parallel training does its gradients",
       .parameters = parameters,
       .metrics = {{"throughput", "GB/s", "Bus bandwidth: the array's size times 2(n-1)/n for n devices"}}},
      [](const Context& context) { return std::make_unique<AllReduce>(context); }};
}

const Registration kAllReduce(AllReduceEntry);

}  // namespace
}  // namespace regatta::runner
