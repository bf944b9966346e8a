#include "runner/devices/host_memory.h"

#include <c10/core/CPUAllocator.h>
#include <c10/core/alignment.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <iomanip>
#include <map>
#include <mutex>
#include <vector>

#include "runner/harness/failure.h"

namespace regatta::runner {
namespace {

// Each block starts with its size, in room that keeps the data aligned.
constexpr std::size_t kHeader = c10::gAlignment;
constexpr std::size_t kSmallestKept = 32 << 10;
constexpr std::size_t kHugePage = 2 << 20;

class HostAllocator final : public c10::Allocator {
 public:
  // It is never destroyed, since a static tensor may outlive anything.
  static HostAllocator& Installed() {
    static HostAllocator* const kAllocator = [] {
      auto* allocator = new HostAllocator;
      c10::SetCPUAllocator(allocator, /*priority=*/1);
      return allocator;
    }();
    return *kAllocator;
  }

  c10::DataPtr allocate(std::size_t size) override {
    void* data = size > 0 ? Take(size + kHeader) + kHeader : nullptr;
    return {data, data, Release, c10::Device(c10::kCPU)};
  }

  c10::DeleterFnPtr raw_deleter() const override { return Release; }
  void copy_data(void* to, const void* from, std::size_t size) const override {
    default_copy_data(to, from, size);
  }

  void ReleaseKept() {
    const std::scoped_lock lock(mutex_);
    FreeKept();
  }

  double limit = INFINITY;
  bool reuses = false;

 private:
  static std::size_t& SizeOf(void* block) { return *static_cast<std::size_t*>(block); }
  static void Release(void* data) {
    if (data != nullptr) Installed().Give(static_cast<char*>(data) - kHeader);
  }

  bool Keeps(std::size_t size) const { return reuses && size >= kSmallestKept; }

  char* Take(std::size_t size) {
    // Eight sizes to each doubling let batches of differing lengths share their blocks.
    if (const std::size_t step = std::bit_floor(size) / 8; Keeps(size))
      size = (size + step - 1) / step * step;
    const std::scoped_lock lock(mutex_);
    if (static_cast<double>(in_use_ + size) > limit) {
      throw Failure(kOutOfMemory, "the tensors need more than the ", std::setprecision(3), limit / 0x1p30,
                    " GiB of host memory that the run may use");
    }
    char* block = nullptr;
    if (const auto found = kept_.find(size); found != kept_.end() && !found->second.empty()) {
      block = found->second.back();  // The most recently freed is the likeliest to be cached.
      found->second.pop_back();
    } else {
      block = Obtain(size);
    }
    in_use_ += SizeOf(block) = size;
    peak_ = std::max(peak_, in_use_);
    return block;
  }

  char* Obtain(std::size_t size) {
    constexpr double kMostHeldOverPeak = 3;
    if (static_cast<double>(held_ + size) >
        std::min(limit, kMostHeldOverPeak * static_cast<double>(peak_ + size)))
      FreeKept();
    const bool huge = reuses && size >= kHugePage;
    void* block = nullptr;
    if (posix_memalign(&block, huge ? kHugePage : kHeader, size) != 0)
      throw Failure(kOutOfMemory, "the host has no ", size, " bytes for a tensor");
#ifdef MADV_HUGEPAGE
    if (huge) madvise(block, size, MADV_HUGEPAGE);
#endif
    held_ += size;
    return static_cast<char*>(block);
  }

  void FreeKept() {
    for (const auto& [each, blocks] : std::exchange(kept_, {})) std::ranges::for_each(blocks, std::free);
    held_ = in_use_;
  }

  void Give(char* block) {
    const std::size_t size = SizeOf(block);
    const std::scoped_lock lock(mutex_);
    in_use_ -= size;
    if (Keeps(size)) {
      kept_[size].push_back(block);
    } else {
      held_ -= size;
      std::free(block);
    }
  }

  std::mutex mutex_;
  std::map<std::size_t, std::vector<char*>> kept_;
  std::size_t in_use_ = 0;
  std::size_t peak_ = 0;
  std::size_t held_ = 0;  // In use or kept.
};

}  // namespace

void LimitHostMemory(double bytes) { HostAllocator::Installed().limit = bytes; }

double HostMemoryLimit() {
  const auto installed = static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return std::min(HostAllocator::Installed().limit, installed);
}

void ReleaseKeptHostMemory() { HostAllocator::Installed().ReleaseKept(); }

void ReuseHostMemory() { HostAllocator::Installed().reuses = true; }

}  // namespace regatta::runner
