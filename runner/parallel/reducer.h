#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <vector>

#include "runner/parallel/group.h"

namespace regatta::runner {

// Sums gradients over the ranks while the backward pass goes on. Parameters fall into buckets from the last
// to the first, which is about the order in which their gradients come, and each bucket is sent once it is
// full.
class Reducer {
 public:
  Reducer(const Group& group, const std::vector<at::Tensor>& parameters);
  Reducer(const Reducer&) = delete;
  ~Reducer();

  // Call after each backward pass. Leaves each parameter with the sum of its gradients.
  void Finish();

 private:
  struct Bucket {
    std::vector<at::Tensor> parameters;
    std::vector<unsigned> hooks;
    std::vector<at::Tensor> gradients;  // Flat, and each undefined until it comes.
    at::Tensor sum;
    std::function<void()> wait;
  };

  void SendFullBuckets();

  const Group& group_;
  std::vector<Bucket> buckets_;
  std::size_t sent_ = 0;  // They go in order, since the ranks must agree on it.
};

}  // namespace regatta::runner
