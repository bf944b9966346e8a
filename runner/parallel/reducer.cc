#include "runner/parallel/reducer.h"

#include <ATen/ATen.h>

#include <algorithm>

#include "runner/harness/failure.h"

namespace regatta::runner {
namespace {

// As in PyTorch's DistributedDataParallel: a small first one, so that sending starts early.
constexpr std::size_t kFirstBucketBytes = 1 << 20;
constexpr std::size_t kBucketBytes = 25 << 20;

}  // namespace

Reducer::Reducer(const Group& group, const std::vector<at::Tensor>& parameters) : group_(group) {
  std::size_t room = 0;
  for (std::size_t i = parameters.size(); i-- > 0;) {
    if (room == 0) {
      room = buckets_.empty() ? kFirstBucketBytes : kBucketBytes;
      buckets_.emplace_back();
    }
    Bucket& bucket = buckets_.back();
    room -= std::min(room, parameters[i].nbytes());
    bucket.hooks.push_back(parameters[i].register_hook(
        [this, number = buckets_.size() - 1, slot = bucket.parameters.size()](const at::Tensor& gradient) {
          buckets_[number].gradients[slot] = gradient.flatten();
          SendFullBuckets();
        }));
    bucket.parameters.push_back(parameters[i]);
    bucket.gradients.emplace_back();
  }
}

Reducer::~Reducer() {
  for (const Bucket& bucket : buckets_) {
    for (std::size_t i = 0; i < bucket.hooks.size(); ++i) bucket.parameters[i].remove_hook(bucket.hooks[i]);
  }
}

void Reducer::SendFullBuckets() {
  for (; sent_ < buckets_.size(); ++sent_) {
    Bucket& bucket = buckets_[sent_];
    if (!std::ranges::all_of(bucket.gradients, [](const at::Tensor& each) { return each.defined(); })) return;
    bucket.sum = at::cat(bucket.gradients);
    std::ranges::fill(bucket.gradients, at::Tensor());
    bucket.wait = group_.StartSum(bucket.sum);
  }
}

void Reducer::Finish() {
  if (std::exchange(sent_, 0) != buckets_.size()) throw Failure("error", "a parameter got no gradient");
  for (const Bucket& bucket : buckets_) {
    bucket.wait();
    for (std::int64_t start = 0; const at::Tensor& parameter : bucket.parameters) {
      parameter.mutable_grad() = bucket.sum.narrow(0, start, parameter.numel()).view(parameter.sizes());
      start += parameter.numel();
    }
  }
}

}  // namespace regatta::runner
