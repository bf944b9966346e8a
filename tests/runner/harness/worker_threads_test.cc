#include <atomic>
#include <latch>

#include "runner/harness/worker_threads.h"
#include "tests/support/refusal.h"

namespace regatta::runner {
namespace {

TEST(WorkerThreads, IsNotHeldBackByItsSlowestThread) {
  std::latch release(1);
  std::atomic<std::int64_t> finished = 0;
  WorkerThreads workers(2, [&](int index) {
    if (index == 0) release.wait();
    ++finished;
  });
  std::int64_t counted = 0;
  for (int round = 0; round < 50; ++round) counted += workers.AwaitRound();
  EXPECT_GE(counted, 100);
  EXPECT_LE(counted, finished);
  release.count_down();
}

TEST(WorkerThreads, PassesOnWhatATaskThrows) {
  WorkerThreads workers(2, [](int) { throw std::runtime_error("no memory"); });
  EXPECT_REFUSED(workers.AwaitRound(), "no memory");
}

}  // namespace
}  // namespace regatta::runner
