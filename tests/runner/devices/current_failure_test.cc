#include <c10/util/Exception.h>
#include <gtest/gtest.h>

#include "runner/devices/current_failure.h"

namespace regatta::runner {
namespace {

std::string ReasonForTorchError(const char* message) {
  try {
    TORCH_CHECK(false, message);
  } catch (const std::exception&) {
    return CurrentFailure().reason();
  }
}

TEST(CurrentFailureTest, KnowsEachVendorsWordsForRunningOutOfMemory) {
  EXPECT_EQ(ReasonForTorchError("MPS backend out of memory (MPS allocated: 9 GB)"), kOutOfMemory);
  EXPECT_EQ(ReasonForTorchError("Invalid buffer size: 37.25 GiB"), kOutOfMemory);
  EXPECT_EQ(ReasonForTorchError("[Rank:0] FATAL ERROR :: MODULE:PT_DEVMEM Allocation failed for size::4096"),
            kOutOfMemory);
  EXPECT_EQ(ReasonForTorchError("Invalid device"), "error");
}

TEST(CurrentFailureTest, TakesACardWithoutFp8ForUnsupported) {
  EXPECT_EQ(ReasonForTorchError(
                "torch._scaled_mm is only supported on CUDA devices with compute capability >= 9.0"),
            kUnsupported);
}

}  // namespace
}  // namespace regatta::runner
