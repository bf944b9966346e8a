#include "runner/devices/threads.h"

#include <ATen/ATen.h>
#include <ATen/Parallel.h>
#include <ATen/TensorIterator.h>

namespace regatta::runner {

// A TensorIterator's loop is compiled into PyTorch, so it runs on PyTorch's threads. This one goes over a
// byte for each thread, and the byte's address tells a thread which it is.
void ParallelFor(std::int64_t count, const std::function<void(std::int64_t, std::int64_t)>& work) {
  const std::int64_t threads = at::get_num_threads();
  if (count <= 1 || threads == 1) {
    if (count > 0) work(0, count);
    return;
  }
  thread_local at::Tensor bytes;
  thread_local at::TensorIterator iterator;
  if (!bytes.defined() || bytes.numel() != threads) {
    bytes = at::empty({threads}, at::kByte);
    iterator = at::TensorIterator::nullary_op(bytes);
  }
  const char* const start = static_cast<char*>(bytes.data_ptr());
  const auto on_thread = [&](char** data, const std::int64_t* /*strides*/, std::int64_t size,
                             std::int64_t /*rows*/) {
    const std::int64_t first = count * (data[0] - start) / threads;
    const std::int64_t end = count * (data[0] - start + size) / threads;
    if (first < end) work(first, end);
  };
  iterator.for_each(on_thread, /*grain_size=*/1);
}

}  // namespace regatta::runner
