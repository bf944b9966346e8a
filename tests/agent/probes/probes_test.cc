#include <gmock/gmock.h>

#include <cstdlib>
#include <map>
#include <optional>

#include "agent/probes/powermetrics.h"
#include "agent/probes/probe.h"
#include "agent/probes/support/cpuinfo.h"
#include "agent/probes/support/hl_smi.h"
#include "agent/probes/support/host.h"
#include "system/files.h"
#include "tests/support/refusal.h"
#include "tests/support/scratch.h"
#include "tests/support/shared.h"

namespace regatta {
namespace {

std::unique_ptr<Probe> ProbeNamed(const std::string& name, const std::filesystem::path& root) {
  for (std::unique_ptr<Probe>& probe : MakeProbes({.root = root})) {
    if (probe->name() == name) return std::move(probe);
  }
  throw std::runtime_error("no probe is named " + name);
}

using testing::HasSubstr;
using Values = std::map<std::string, double>;

// By "DEVICE METRIC".
Values ValuesOf(const Samples& samples) {
  Values values;
  for (const Sample& sample : samples)
    values[sample.device + " " + std::string(sample.quantity.name)] = sample.value;
  return values;
}

Values Read(Probe& probe, std::vector<std::string> devices = {"cuda:0"}) {
  Samples samples;
  probe.Read({.run = 1, .devices = std::move(devices)}, samples);
  return ValuesOf(samples);
}

// Sets a variable for as long as it lives.
class Variable {
 public:
  Variable(const char* name, const std::string& value) : name_(name) { setenv(name, value.c_str(), 1); }
  Variable(const Variable&) = delete;
  ~Variable() { unsetenv(name_); }

 private:
  const char* name_;
};

// The library lies where WSL2 has it.
class Nvidia : public testing::Test {
 protected:
  bool Start(const std::string& csv) {
    root.Write("gpus.csv", csv);
    std::filesystem::create_directories(root.path() / "usr/lib/wsl/lib");
    std::filesystem::create_symlink(NVML_STAND_IN_LIBRARY, root.path() / "usr/lib/wsl/lib/libnvidia-ml.so.1");
    unsetenv("CUDA_VISIBLE_DEVICES");
    if (!visible.empty()) offered.emplace("CUDA_VISIBLE_DEVICES", visible);
    return probe->Discover(inventory);
  }

  Scratch root;
  Variable table{"NVML_STAND_IN", root.path() / "gpus.csv"};
  std::string visible;
  std::optional<Variable> offered;
  std::unique_ptr<Probe> probe = ProbeNamed("nvidia", root.path());
  Inventory inventory;
};

TEST_F(Nvidia, ListsAGpuWhoseOtherFieldsAreWords) {
  ASSERT_TRUE(
      Start("name, uuid, temperature.gpu, utilization.gpu, memory.used\nA100, GPU-a, 47, [N/A], "
            "[Insufficient Permissions]"));
  EXPECT_EQ(inventory.devices.at(0).model(), "A100");
  EXPECT_EQ(Read(*probe), (Values{{"cuda:0 temperature", 47}, {"cuda:0 processes", 0}}));
  EXPECT_THAT(probe->problem().description, HasSubstr("memory (no permission)"));
}

TEST_F(Nvidia, KeepsPowerAndMemoryWithoutUtilisationAndKnowsNoProcessMemoryUnderWsl2) {
  ASSERT_TRUE(
      Start("name, uuid, power.draw, utilization.gpu, memory.used, process.memory\nRTX 2070, GPU-a, 97, "
            "[N/A], 3, 18446744073709551615"));
  EXPECT_EQ(Read(*probe),
            (Values{{"cuda:0 power", 97}, {"cuda:0 memory", 3 << 20}, {"cuda:0 processes", 1}}));
}

TEST_F(Nvidia, PrefersTheInstantPowerAndSaysWhenItHasOnlyAMeanOverASecond) {
  ASSERT_TRUE(
      Start("name, uuid, power.draw, power.draw.instant\nH100, GPU-a, 150, 600\nA10, GPU-b, 90, [N/A]"));
  Samples samples;
  probe->Read({.run = 1, .devices = {"cuda:0", "cuda:1"}}, samples);
  std::erase_if(samples, [](const Sample& sample) { return sample.quantity.name != "power"; });
  EXPECT_EQ(ValuesOf(samples), (Values{{"cuda:0 power", 600}, {"cuda:1 power", 90}}));
  EXPECT_EQ(samples.at(0).window, Seconds(0.1));
  EXPECT_EQ(samples.at(1).window, Seconds(1));
}

TEST_F(Nvidia, LeavesOutTheMemoryThatTheDriverKeeps) {
  ASSERT_TRUE(Start("name, uuid, memory.used, memory.reserved\nH100, GPU-a, 1024, 480"));
  EXPECT_EQ(Read(*probe).at("cuda:0 memory"), 1024 << 20);
}

TEST_F(Nvidia, TellsThrottlingFromIdlenessAndAPowerCapAndNoticesALostGpu) {
  ASSERT_TRUE(
      Start("name, uuid, clocks_event_reasons.active\nA, GPU-a, 0x1\nA, GPU-b, 0x4\nA, GPU-c, 0x44\nA, "
            "GPU-d, [GPU is lost]"));
  Values values = Read(*probe, {"cuda:0", "cuda:1", "cuda:2", "cuda:3"});
  EXPECT_EQ(values.at("cuda:0 throttled") + values.at("cuda:1 throttled") + values["cuda:2 lost"], 0);
  EXPECT_EQ(values.at("cuda:1 power_capped") + values.at("cuda:2 throttled") + values.at("cuda:3 lost"), 3);
}

TEST_F(Nvidia, OffersOnlyWhatTheAgentMaySeeAndReadsItByItsUuid) {
  visible = "GPU-b";
  ASSERT_TRUE(Start("name, uuid, power.draw\nA, GPU-a, 50\nA, GPU-b, 300"));
  ASSERT_EQ(inventory.devices.size(), 1);
  EXPECT_EQ(inventory.devices[0].visible_as(), "GPU-b");
  EXPECT_EQ(Read(*probe).at("cuda:0 power"), 300);
}

TEST_F(Nvidia, OffersEachMigInstanceWithItsBoardsPower) {
  ASSERT_TRUE(Start("name, uuid, power.draw, mig.instances\nH100, GPU-a, 400, 2"));
  ASSERT_EQ(inventory.devices.size(), 2);
  EXPECT_EQ(inventory.devices[1].visible_as(), "MIG-2");
  EXPECT_EQ(Read(*probe, {"cuda:1"}).at("cuda:1 power"), 400);
}

TEST_F(Nvidia, SaysWhyItDoesNotStart) {
  EXPECT_FALSE(Start(""));
  EXPECT_THAT(probe->problem().description, HasSubstr("the driver is not loaded"));
}

class Captures : public Nvidia {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(SharedFile("captures"))) GTEST_SKIP() << "REGATTA_SHARED has no captures";
  }

  static std::string Capture(const std::string& name) {
    return ReadFile(SharedFile("captures") / name).value();
  }
};

TEST_F(Captures, OfAnH100InMigModeHavePowerAndNoUtilisation) {
  ASSERT_TRUE(Start(Capture("nvidia-smi-csv/h100-mig-load.csv")));
  const Values values = Read(*probe);
  EXPECT_DOUBLE_EQ(values.at("cuda:0 power"), 447.35);  // The instant one. Its mean is 433.78.
  EXPECT_FALSE(values.contains("cuda:0 utilization"));
}

TEST_F(Captures, OfSixteenV100sKeepEachCardApart) {
  ASSERT_TRUE(Start(Capture("nvidia-smi-csv/v100-sxm3-16gpu-nounits.csv")));
  EXPECT_EQ(inventory.devices.size(), 16);
  EXPECT_DOUBLE_EQ(Read(*probe, {"cuda:1"}).at("cuda:1 utilization"), 0.98);
}

TEST_F(Captures, OfPowermetricsGiveWattsOverTheirTrueInterval) {
  std::string output = Capture("powermetrics-plist/m1-macos13.plist");
  const Values m1 = ValuesOf(TakePowerRecords(output).at(0));
  EXPECT_NEAR(m1.at("cpu power"), 0.04408, 1e-4);
  EXPECT_DOUBLE_EQ(m1.at("mps:0 clock"), 714.836);
  EXPECT_EQ(m1.at("soc throttled"), 0);

  output = Capture("powermetrics-plist/m2ultra-macos14-gpu-load.plist");
  const Values ultra = ValuesOf(TakePowerRecords(output).at(0));
  EXPECT_NEAR(ultra.at("mps:0 power"), 70.9, 0.05);
  EXPECT_DOUBLE_EQ(ultra.at("soc power"),
                   ultra.at("cpu power") + ultra.at("mps:0 power") + ultra.at("ane power"));
}

TEST_F(Captures, OfPowermetricsYieldEachRecordAtItsEndHoweverTheyAreCut) {
  std::string output;
  std::vector<Values> records;
  for (const char byte : Capture("powermetrics-plist/mac16-macos15-gpu-5-samples-nul.plist")) {
    output += byte;
    for (const Samples& record : TakePowerRecords(output)) records.push_back(ValuesOf(record));
  }
  ASSERT_EQ(records.size(), 5);
  EXPECT_GT(records[4].at("mps:0 power"), 0);
  EXPECT_FALSE(records[4].contains("soc power"));
}

TEST_F(Captures, OfHlSmiAreReadWithOrWithoutHeaderAndUnits) {
  const auto first = [](const std::vector<HlSmiRow>& rows) {
    Samples samples;
    AddHlSmiSamples(rows.at(0), "hpu", samples);
    return ValuesOf(samples);
  };
  EXPECT_EQ(first(ParseHlSmi(Capture("hl-smi/query-hl205-nounits.csv"), {})),
            (Values{{"hpu power", 102},
                    {"hpu temperature", 29},
                    {"hpu power_derived_utilization", 14 * 0.01},
                    {"hpu memory", 512 << 20}}));
  EXPECT_EQ(
      first(ParseHlSmi(Capture("hl-smi/query-gaudi3-units-noheader.csv"),
                       {"index", "uuid", "name", "driver_version", "memory.total", "memory.used",
                        "memory.free", "power.draw", "power.max", "temperature.aip", "utilization.aip"})),
      (Values{{"hpu power", 226},
              {"hpu temperature", 36},
              {"hpu power_derived_utilization", 0},
              {"hpu memory", 672 << 20}}));
  EXPECT_REFUSED(ParseHlSmi(Capture("hl-smi/table-dl1.24xlarge-1.4.1.txt"), {"uuid", "power.draw"}),
                 "hl-smi printed");
}

TEST_F(Captures, OfCpuinfoNameTheCpuAndItsVectorUnits) {
  const auto describe = [](const std::string& name, bool on_ec2) {
    Params facts;
    DescribeCpuinfo(Capture("cpuinfo/" + name), on_ec2, facts);
    return facts;
  };
  EXPECT_EQ(describe("aws-graviton2.txt", true).at("cpu"), "AWS Graviton2");
  EXPECT_EQ(describe("aws-graviton2.txt", false).at("cpu"), "Arm Neoverse N1");
  EXPECT_EQ(describe("aws-graviton3.txt", true).at("vector_units"), "asimd asimdhp asimddp i8mm bf16 sve");
  const Params xeon = describe("xeon-5218r-vm-32cpu.txt", false);
  EXPECT_EQ(xeon.at("cpu"), "Intel Xeon Gold 5218R CPU @ 2.10GHz");
  EXPECT_EQ(xeon.at("cores"), "16");  // With two threads each.
  EXPECT_THAT(xeon.at("vector_units"), HasSubstr("avx512f"));
}

class Rapl : public testing::Test {
 protected:
  void Zone(const std::string& folder, const std::string& name, std::int64_t microjoules) const {
    root.Write("sys/class/powercap/" + folder + "/name", name + "\n");
    root.Write("sys/class/powercap/" + folder + "/max_energy_range_uj", "262143328850\n");
    root.Write("sys/class/powercap/" + folder + "/energy_uj", std::to_string(microjoules) + "\n");
  }

  void Start() {
    Inventory inventory;
    ASSERT_TRUE(probe->Discover(inventory));
    start = Read(*probe).at("cpu energy");
  }

  double start = 0;  // Of every counter.
  Scratch root;
  std::unique_ptr<Probe> probe = ProbeNamed("rapl", root.path());
};

TEST_F(Rapl, AddsUpAcrossSeveralWraps) {
  Zone("intel-rapl:0", "package-0", 262'100'000'000);
  Start();
  Zone("intel-rapl:0", "package-0", 56'671'150);
  EXPECT_DOUBLE_EQ(Read(*probe).at("cpu energy") - start, 100);
  Zone("intel-rapl:0", "package-0", 262'100'000'000);
  Read(*probe);
  Zone("intel-rapl:0", "package-0", 56'671'150);
  EXPECT_DOUBLE_EQ(Read(*probe).at("cpu energy") - start, 100 + 262'143.32885);
}

TEST_F(Rapl, DoesNotStandStillWhileItsCounterCannotBeRead) {
  Zone("intel-rapl:0", "package-0", 0);
  Start();
  std::filesystem::remove(root.path() / "sys/class/powercap/intel-rapl:0/energy_uj");
  const double first = Read(*probe).at("cpu energy");
  EXPECT_LT(first, start);
  EXPECT_LT(Read(*probe).at("cpu energy"), first);
}

TEST_F(Rapl, CountsNoZoneTwice) {
  for (const std::int64_t second : {0, 1'000'000}) {
    Zone("intel-rapl:0", "package-0", 21 * second);
    Zone("intel-rapl:0:0", "core", 15 * second);
    Zone("intel-rapl:0:1", "dram", 2 * second);
    Zone("intel-rapl:1", "psys", 25 * second);
    Zone("intel-rapl-mmio:0", "package-0", 21 * second);
    if (second == 0) Start();
  }
  const Values values = Read(*probe);
  EXPECT_EQ(std::tuple(values.at("cpu energy"), values.at("platform energy"), values.at("dram energy")),
            std::tuple(start + 21, start + 25, start + 2));
}

TEST_F(Rapl, WarnsOfDiesThatReadTheSame) {
  for (const std::int64_t microjoules : {5'000'000, 73'000'000}) {
    Zone("intel-rapl:0", "package-0-die-0", microjoules);
    Zone("intel-rapl:1", "package-0-die-1", microjoules);
    if (microjoules == 5'000'000) Start();
  }
  EXPECT_EQ(Read(*probe).at("cpu energy") - start, 68);
  EXPECT_THAT(probe->problem().description, HasSubstr("read the same"));
}

Inventory Platform(const std::map<std::string, std::string>& files = {}) {
  const Scratch root;
  for (const auto& [name, text] : files) root.Write(name, text + "\n");
  const Variable not_in_kubernetes("KUBERNETES_SERVICE_HOST", "");
  Inventory inventory;
  ProbeNamed("platform", root.path())->Discover(inventory);
  return inventory;
}

TEST(Platforms, TellKaggleFromColabAndTakeNoGpuFromAVariable) {
  {
    const Variable gpu("COLAB_GPU", "");
    EXPECT_EQ(Platform().labels.at("platform"), "local");
  }
  const Variable gpu("COLAB_GPU", "1");
  const Variable release("COLAB_RELEASE_TAG", "release-colab");
  EXPECT_EQ(Platform().labels.at("platform"), "colab");
  EXPECT_TRUE(Platform().devices.empty());
  const Variable kaggle("KAGGLE_KERNEL_RUN_TYPE", "Interactive");
  EXPECT_EQ(Platform().labels.at("platform"), "kaggle");
}

TEST(Platforms, Combine) {
  const Inventory docker =
      Platform({{"proc/sys/kernel/osrelease", "5.15.167.4-microsoft-standard-WSL2"}, {".dockerenv", ""}});
  EXPECT_EQ(FormatParams(docker.facts), "container=docker virtualization=wsl2");
  EXPECT_EQ(docker.labels.at("platform"), "wsl2");
  const std::string dmi = "sys/devices/virtual/dmi/id/";
  EXPECT_EQ(FormatParams(
                Platform({{dmi + "product_name", "HVM domU"}, {dmi + "bios_version", "4.11.amazon"}}).labels),
            "platform=ec2");
}

TEST(Hosts, CountEachKindOfCoreOnce) {
  const Scratch root;
  root.Write("sys/devices/cpu_core/cpus", "0-1\n");
  root.Write("sys/devices/cpu_atom/cpus", "2-4,6\n");
  for (const char* cpu : {"0", "1"})
    root.Write(std::string("sys/devices/system/cpu/cpu") + cpu + "/topology/core_cpus_list", "0-1\n");
  Params facts;
  DescribeHost(root.path(), facts);
  if (facts.at("os") != "linux") GTEST_SKIP() << "only Linux has this tree";
  EXPECT_EQ(FormatParams(facts), "efficiency_cores=4 os=linux performance_cores=1");
}

}  // namespace
}  // namespace regatta
