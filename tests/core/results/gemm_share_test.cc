#include <fmt/format.h>
#include <gmock/gmock.h>

#include "core/metrics/values.h"
#include "core/results/gemm_share.h"
#include "tests/support/messages.h"

namespace regatta {
namespace {

struct Setting {
  std::string agent = "a";
  std::string device = "cpu";
  std::string dtype = "fp32";
  int threads = 4;
  int devices = 1;
};

v1::Run Measured(const Setting& of, const std::string& metric, double value) {
  auto run = FromText<v1::Run>(fmt::format(
      "agent_id: '{}' task {{ device: '{}' params {{ key: 'dtype' value: '{}' }} "
      "params {{ key: 'devices' value: '{}' }} }} result {{ environment {{ key: 'threads' value: '{}' }} }}",
      of.agent, of.device, of.dtype, of.devices, of.threads));
  SetValue(*run.mutable_result(), metric, value, "GFLOP/s");
  return run;
}

std::optional<double> ShareOf(const Setting& model, const std::vector<std::pair<Setting, double>>& rates) {
  std::vector runs = {Measured(model, "flops", 100)};
  std::vector<v1::Run> gemms;
  gemms.reserve(rates.size());
  for (const auto& [setting, rate] : rates) gemms.push_back(Measured(setting, "throughput", rate));
  AddGemmShares(runs, gemms);
  return ValueOf(runs[0].result().metrics(), "gemm_share");
}

TEST(GemmShare, IsOfTheBestRate) { EXPECT_EQ(ShareOf({}, {{{}, 200}, {{}, 400}, {{}, 250}}), 0.25); }

TEST(GemmShare, IsAbsentWithoutAGemmOnTheSameHardwareAndPrecision) {
  EXPECT_EQ(ShareOf({}, {{{.agent = "b"}, 200},
                         {{.device = "cuda"}, 200},
                         {{.dtype = "bf16"}, 200},
                         {{.threads = 2}, 200}}),
            std::nullopt);
}

TEST(GemmShare, CountsEachAcceleratorButACpuOnce) {
  EXPECT_EQ(ShareOf({.device = "cuda", .devices = 4}, {{{.device = "cuda"}, 50}}), 0.5);
  EXPECT_EQ(ShareOf({.threads = 2, .devices = 2}, {{{}, 200}}), 0.5);
}

}  // namespace
}  // namespace regatta
