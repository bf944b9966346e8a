#include "runner/host_memory.h"

#include <c10/core/CPUAllocator.h>
#include <c10/core/alignment.h>
#include <c10/core/impl/alloc_cpu.h>

#include <atomic>
#include <iomanip>

#include "runner/harness/failure.h"

namespace regatta::runner {
namespace {

// Each block starts with its size, in room that keeps the data aligned.
constexpr std::size_t kHeader = c10::gAlignment;

std::atomic<std::size_t> in_use = 0;

void Release(void* data) {
  if (data == nullptr) return;
  void* block = static_cast<char*>(data) - kHeader;
  in_use -= *static_cast<std::size_t*>(block);
  c10::free_cpu(block);
}

struct LimitedAllocator final : c10::Allocator {
  c10::DataPtr allocate(std::size_t size) override {
    void* data = nullptr;
    if (size > 0) {
      if (static_cast<double>(in_use) + static_cast<double>(size) > limit) {
        throw Failure(kOutOfMemory, "the tensors need more than the ", std::setprecision(3), limit / 0x1p30,
                      " GiB of host memory that the run may use");
      }
      void* block = c10::alloc_cpu(size + kHeader);
      in_use += *static_cast<std::size_t*>(block) = size;
      data = static_cast<char*>(block) + kHeader;
    }
    return {data, data, Release, c10::Device(c10::kCPU)};
  }

  c10::DeleterFnPtr raw_deleter() const override { return Release; }
  void copy_data(void* to, const void* from, std::size_t size) const override {
    default_copy_data(to, from, size);
  }

  double limit = 0;
};

}  // namespace

void LimitHostMemory(double bytes) {
  static LimitedAllocator allocator;
  allocator.limit = bytes;
  c10::SetCPUAllocator(&allocator, /*priority=*/1);
}

}  // namespace regatta::runner
