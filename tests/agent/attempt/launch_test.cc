#include <gtest/gtest.h>

#include "agent/attempt/launch.h"

namespace regatta {
namespace {

TEST(Launch, SpreadsThreadsOverOnlyThePerformanceCoresOfAMac) {
  Params facts;
  facts["os"] = "macos";
  EXPECT_EQ(CpusForThreads(facts, 8), 8);
  facts["performance_cores"] = "4";
  EXPECT_EQ(CpusForThreads(facts, 8), 4);
  EXPECT_EQ(CpusForThreads(facts, 2), 2);
  facts["os"] = "linux";
  EXPECT_EQ(CpusForThreads(facts, 8), 8);
}

}  // namespace
}  // namespace regatta
