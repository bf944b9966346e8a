#include <fmt/format.h>
#include <gmock/gmock.h>

#include "core/metrics/values.h"
#include "core/results/scaling.h"
#include "tests/support/messages.h"

namespace regatta {
namespace {

v1::Run MeasuredOnDevices(const std::string& device, int devices, int batch, double rate, int threads = 8) {
  auto run = FromText<v1::Run>(fmt::format(
      "task {{ device: '{}' params {{ key: 'devices' value: '{}' }} params {{ key: 'batch' value: '{}' }} }}"
      "result {{ environment {{ key: 'threads' value: '{}' }} }}",
      device, devices, batch, threads));
  SetValue(*run.mutable_result(), "throughput", rate, "images/s");
  return run;
}

TEST(Scaling, IsAgainstOneDeviceWithTheWholeBatchOrWithItsShare) {
  std::vector runs = {MeasuredOnDevices("cuda", 1, 256, 1000), MeasuredOnDevices("cuda", 1, 64, 900),
                      MeasuredOnDevices("cuda", 4, 256, 2700, 2), MeasuredOnDevices("cuda", 4, 512, 3000)};
  AddScaling(runs);
  EXPECT_EQ(ValueOf(runs[2].result().metrics(), "scaling_efficiency"), 0.675);
  EXPECT_EQ(ValueOf(runs[2].result().metrics(), "weak_scaling_efficiency"), 0.75);
  EXPECT_EQ(runs[0].result().metrics_size() + runs[3].result().metrics_size(), 2);
}

TEST(Scaling, OnCpusIsAgainstTheThreadsInUse) {
  std::vector runs = {MeasuredOnDevices("cpu", 1, 64, 100, 8), MeasuredOnDevices("cpu", 2, 64, 90, 4)};
  AddScaling(runs);
  EXPECT_EQ(ValueOf(runs[1].result().metrics(), "scaling_efficiency"), 0.9);
}

}  // namespace
}  // namespace regatta
