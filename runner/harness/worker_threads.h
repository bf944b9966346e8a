#pragma once

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace regatta::runner {

// Threads that each repeat their own task and never wait for one another, so that a slow core does not hold
// back a fast one.
class WorkerThreads {
 public:
  // Starts them. The task is told which thread calls it.
  WorkerThreads(int size, std::function<void(int)> task);
  // Lets each finish the task that it is in, which is at least its first.
  ~WorkerThreads();

  // Waits for as many more tasks as there are threads, and returns how many have finished since the last
  // call. Rethrows what a task threw.
  std::int64_t AwaitRound();

 private:
  void Work(int index);

  std::int64_t size_;
  std::function<void(int)> task_;
  std::mutex mutex_;
  std::condition_variable round_done_;
  std::int64_t finished_ = 0;
  std::exception_ptr error_;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace regatta::runner
