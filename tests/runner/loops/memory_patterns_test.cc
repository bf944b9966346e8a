#include <gtest/gtest.h>

#include "runner/loops/memory_patterns.h"

namespace regatta::runner {
namespace {

TEST(MemoryPatterns, CountAFlippedBitAndWordsThatLandedElsewhere) {
  const Device device("cpu", RegattaHost{.devices = "cpu", .local_ranks = 1});
  MemoryPatterns memory(device, 40 << 20);
  ASSERT_EQ(memory.bytes(), 32 << 20);
  memory.Write(5);
  EXPECT_EQ(memory.CountErrors(5), 0);

  memory.Write(~5);
  memory.pieces()[1][77].bitwise_xor_(1 << 9);
  EXPECT_EQ(memory.CountErrors(~5), 1);

  memory.Write(0);
  memory.pieces()[0][3].copy_(memory.pieces()[1][3]);
  memory.pieces()[0][4].copy_(memory.pieces()[0][5]);
  EXPECT_EQ(memory.CountErrors(0), 2);
}

}  // namespace
}  // namespace regatta::runner
