#include <string>

#include "core/health/data_sheets.h"
#include "core/health/expected_hardware.h"
#include "spec/expected_hardware_file.h"
#include "tests/support/refusal.h"

namespace regatta {
namespace {

v1::ExpectedHardware WithLine(const std::string& line) {
  return ParseExpectedHardware("devices:\n  - model: L4\n    " + line + "\n", "x.yaml");
}

TEST(ExpectedHardwareFile, ConvertsUnitsAndReadsWhatItWrites) {
  const v1::ExpectedHardware expected = ParseExpectedHardware(R"(
    tolerance: 10%
    devices:
      - {model: 'A "new" card: #1', count: 8, memory: 80GB, fp16: '1,2 PFLOP/s', PCIe generation: Gen 5, power_limit: 0.7 kW})",
                                                              "x.yaml");
  EXPECT_DOUBLE_EQ(expected.tolerance(), 0.1);
  for (const v1::ExpectedHardware& each :
       {expected, ParseExpectedHardware(FormatExpectedHardware(expected), "x.yaml")}) {
    const auto& entry = each.devices(0);
    EXPECT_EQ(entry.model(), "A \"new\" card: #1");
    EXPECT_EQ(entry.count(), 8);
    EXPECT_NEAR(entry.values().at("memory"), 80e9, 1e7);
    EXPECT_NEAR(entry.values().at("fp16"), 1.2e6, 1e-3);
    EXPECT_EQ(entry.values().at("pcie_generation"), 5);
    EXPECT_NEAR(entry.values().at("power_limit"), 700, 1e-9);
  }
}

TEST(ExpectedHardwareFile, ReadsTextPastedFromADataSheet) {
  const v1::ExpectedHardware expected =
      ParseExpectedHardware("devices:\n  - model: H100\u00a0PCIe\n    memory: 80\u00a0GB\n", "x.yaml");
  EXPECT_EQ(expected.devices(0).model(), "H100 PCIe");
  EXPECT_DOUBLE_EQ(expected.devices(0).values().at("memory"), 80e9);
}

TEST(ExpectedHardwareFile, NamesTheLineAndTheCause) {
  EXPECT_REFUSED(WithLine("fp16: 312"), "x.yaml:3: '312' needs a unit such as GFLOP/s");
  EXPECT_REFUSED(WithLine("fp16: 312 GB/s"), "needs a unit");
  EXPECT_REFUSED(WithLine("fp61: 1 GFLOP/s"), "unknown key 'fp61'");
  EXPECT_REFUSED(WithLine("count: 2.5"), "not a whole number");
  EXPECT_REFUSED(WithLine("memory: 0 GB"), "above zero");
  EXPECT_REFUSED(ParseExpectedHardware("devices: [{count: 8}]", "x.yaml"), "needs a `model`");
  EXPECT_REFUSED(ParseExpectedHardware("devices: [{model: L4}, {model: l4}]", "x.yaml"), "given twice");
}

TEST(ExpectedHardwareFile, NeverTakesOneModelForAnother) {
  EXPECT_NE(FindEntry(WithLine("count: 1"), "NVIDIA L4"), nullptr);
  EXPECT_EQ(FindEntry(WithLine("count: 1"), "NVIDIA L40S"), nullptr);
  for (const char* model :
       {"NVIDIA L40", "NVIDIA GeForce RTX 4090 Laptop GPU", "NVIDIA A100-SXM4-40GB MIG 1g.5gb", "NVIDIA A10"})
    EXPECT_EQ(FindDataSheet(model), nullptr) << model;
}

}  // namespace
}  // namespace regatta
