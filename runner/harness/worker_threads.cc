#include "runner/harness/worker_threads.h"

#include <utility>

namespace regatta::runner {

WorkerThreads::WorkerThreads(int size, std::function<void(int)> task) : size_(size), task_(std::move(task)) {
  for (int index = 0; index < size; ++index) threads_.emplace_back(&WorkerThreads::Work, this, index);
}

WorkerThreads::~WorkerThreads() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  for (std::thread& thread : threads_) thread.join();
}

std::int64_t WorkerThreads::AwaitRound() {
  std::unique_lock lock(mutex_);
  round_done_.wait(lock, [&] { return finished_ >= size_ || error_; });
  if (error_) std::rethrow_exception(error_);
  return std::exchange(finished_, 0);
}

void WorkerThreads::Work(int index) {
  try {
    for (;;) {
      task_(index);
      const std::scoped_lock lock(mutex_);
      if (++finished_ == size_) round_done_.notify_one();
      if (stopping_) return;
    }
  } catch (...) {
    const std::scoped_lock lock(mutex_);
    error_ = std::current_exception();
    round_done_.notify_one();
  }
}

}  // namespace regatta::runner
