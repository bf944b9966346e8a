#include <gmock/gmock.h>

#include "core/metrics/values.h"
#include "core/results/archive.h"
#include "tests/support/messages.h"

namespace regatta {
namespace {

TEST(ExportedRow, IsKnownAfterRoundingToSixDigits) {
  const auto taking = [](double seconds) {
    auto run =
        FromText<v1::Run>("id: 1 machine: 'one' state: RUN_STATE_SUCCEEDED task { workload: 'command' }");
    SetValue(*run.mutable_result(), "total_time", seconds, "s");
    return run;
  };
  EXPECT_TRUE(IsExportOf(taking(0.0100001), taking(0.010000149)));
  EXPECT_FALSE(IsExportOf(taking(0.0100010), taking(0.010000149)));
}

}  // namespace
}  // namespace regatta
