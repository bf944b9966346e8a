#include <fmt/format.h>
#include <gmock/gmock.h>

#include "core/metrics/values.h"
#include "core/results/peak_shares.h"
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

v1::Run RunWithRate(const Setting& of, const std::string& metric, double value) {
  auto run = FromText<v1::Run>(fmt::format(
      "agent_id: '{}' task {{ device: '{}' params {{ key: 'dtype' value: '{}' }} "
      "params {{ key: 'devices' value: '{}' }} }} result {{ environment {{ key: 'threads' value: '{}' }} }}",
      of.agent, of.device, of.dtype, of.devices, of.threads));
  SetValue(*run.mutable_result(), metric, value, "GFLOP/s");
  return run;
}

std::optional<double> ShareOf(const Setting& model, const std::vector<std::pair<Setting, double>>& rates) {
  std::vector runs = {RunWithRate(model, "flops", 100)};
  std::vector<v1::Run> gemms;
  gemms.reserve(rates.size());
  for (const auto& [setting, rate] : rates)
    gemms.emplace_back(RunWithRate(setting, "throughput", rate)).mutable_task()->set_workload("gemm");
  AddPeakShares(runs, gemms);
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

TEST(GemmShare, IsOfThePrecisionThatTheProductsHad) {
  std::vector runs = {RunWithRate({.dtype = "bf16"}, "flops", 100)};
  (*runs[0].mutable_result()->mutable_environment())["products"] = "fp32";
  std::vector gemms = {RunWithRate({.dtype = "bf16"}, "throughput", 5), RunWithRate({}, "throughput", 125)};
  for (v1::Run& gemm : gemms) gemm.mutable_task()->set_workload("gemm");
  AddPeakShares(runs, gemms);
  EXPECT_EQ(ValueOf(runs[0].result().metrics(), "gemm_share"), 0.8);
}

TEST(BandwidthShare, IsOfTheLargestArrayThatWasRead) {
  const auto bandwidth = [](const char* op, const char* mib, double rate) {
    v1::Run run = RunWithRate({}, "throughput", rate);
    run.mutable_task()->set_workload("bandwidth");
    run.mutable_task()->mutable_params()->insert({{"op", op}, {"mib", mib}});
    return run;
  };
  std::vector runs = {RunWithRate({}, "flops", 1)};
  SetValue(*runs[0].mutable_result(), "read_rate", 15, "GB/s");
  AddPeakShares(runs, std::vector{bandwidth("read", "8", 90), bandwidth("read", "1024", 20),
                                  bandwidth("copy", "2048", 40)});
  EXPECT_EQ(ValueOf(runs[0].result().metrics(), "bandwidth_share"), 0.75);
}

}  // namespace
}  // namespace regatta
