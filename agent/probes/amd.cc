#include <absl/strings/numbers.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "agent/probes/probe.h"
#include "agent/probes/support/amd_gpus.h"
#include "agent/probes/support/kernel_files.h"
#include "agent/probes/support/nvidia_gpus.h"
#include "core/plan/devices.h"

namespace regatta {
namespace {

// It reads the amdgpu driver's files, whose format the kernel keeps stable. The structures of AMD's own
// library change between releases of ROCm.
class AmdProbe final : public Probe {
 public:
  explicit AmdProbe(std::filesystem::path root) : root_(std::move(root)) {}

  std::string name() const override { return "amd"; }
  bool counts_errors() const override { return true; }

  bool Discover(Inventory& inventory) override {
    gpus_ = ListAmdGpus(root_);
    if (gpus_.empty()) return false;
    if (Nvml nvml; nvml.Load(root_) && !ListNvidiaGpus(nvml).offered.empty()) {
      ReportProblem("the machine has NVIDIA GPUs too, and an agent takes one vendor's",
                    "For the AMD ones, start a second agent with CUDA_VISIBLE_DEVICES= and "
                    "HIP_VISIBLE_DEVICES=0,1 or the like.");
      return false;
    }
    for (const AmdGpu& gpu : gpus_) inventory.devices.push_back(gpu.device);
    inventory.labels["accelerator"] = kAmd;
    // The driver that comes with the kernel has no version of its own.
    const std::string version = ReadWord(root_ / "sys/module/amdgpu/version");
    inventory.facts["driver"] = version.empty() ? "amdgpu" : "amdgpu " + version;
    return true;
  }

  void Read(const SamplingScope& scope, Samples& samples) override {
    constexpr int kHealthEvery = 20;
    if (std::exchange(run_, scope.run) != scope.run) reads_ = 0;
    for (const AmdGpu& gpu : gpus_) {
      if (scope.Covers(gpu.device.name())) ReadUse(gpu, samples);
      if (!scope.busy() || scope.is_ending || reads_ % kHealthEvery == 0) ReadHealth(gpu, samples);
    }
    ++reads_;
  }

 private:
  static void Add(const AmdGpu& gpu, const Quantity& what, std::optional<double> value, double scale,
                  Samples& samples, Seconds window = {}) {
    if (value) samples.push_back({gpu.device.name(), what, *value * scale, window});
  }

  void ReadUse(const AmdGpu& gpu, Samples& samples) {
    using namespace std::chrono_literals;
    if (!std::filesystem::exists(gpu.folder)) samples.push_back({gpu.device.name(), quantity::kLost, 1});
    Add(gpu, quantity::kUtilization, ReadNumber(gpu.folder / "gpu_busy_percent"), 0.01, samples);
    Add(gpu, quantity::kMemory, ReadNumber(gpu.folder / "mem_info_vram_used"), 1, samples);
    if (gpu.sensors.empty()) {
      ReportProblem("the driver gives no sensors for " + gpu.device.name(),
                    "A virtual or partitioned GPU may have none. The other metrics are unaffected.");
      return;
    }
    const std::optional<double> instant = ReadNumber(gpu.sensors / "power1_input");
    Add(gpu, quantity::kPower, instant ? instant : ReadNumber(gpu.sensors / "power1_average"), 1e-6, samples,
        instant ? 100ms : 1s);
    Add(gpu, quantity::kClock, ReadNumber(gpu.sensors / "freq1_input"), 1e-6, samples);
    // The second sensor is the hottest spot, which is what throttles. Older cards have only the first.
    const std::string sensor = std::filesystem::exists(gpu.sensors / "temp2_input") ? "temp2" : "temp1";
    const std::optional<double> heat = ReadNumber(gpu.sensors / (sensor + "_input"));
    const std::optional<double> limit = ReadNumber(gpu.sensors / (sensor + "_crit"));
    Add(gpu, quantity::kTemperature, heat, 0.001, samples);
    if (heat && limit) Add(gpu, quantity::kThrottled, *heat >= *limit ? 1 : 0, 1, samples);
  }

  static void ReadHealth(const AmdGpu& gpu, Samples& samples) {
    Add(gpu, quantity::kPcieReplays, ReadNumber(gpu.folder / "pcie_replay_count"), 1, samples);
    if (!gpu.sensors.empty()) {
      Add(gpu, quantity::kPowerLimit, ReadNumber(gpu.sensors / "power1_cap"), 1e-6, samples);
      Add(gpu, quantity::kDefaultPowerLimit, ReadNumber(gpu.sensors / "power1_cap_default"), 1e-6, samples);
    }
    ReadLink(gpu, samples);
    ReadErrorCounts(gpu, samples);
    // Each line ends in R for a page that is out of use, P for one that waits for a reset, or F if that
    // failed.
    if (const std::filesystem::path file = gpu.folder / "ras/gpu_vram_bad_pages";
        std::filesystem::exists(file)) {
      const std::string pages = ReadWord(file);
      Add(gpu, quantity::kRemappedRows, static_cast<double>(std::ranges::count(pages, ':')) / 2, 1, samples);
      Add(gpu, quantity::kNeedsReset, RE2::PartialMatch(pages, ": *P") ? 1 : 0, 1, samples);
      Add(gpu, quantity::kRemapFailed, RE2::PartialMatch(pages, ": *F") ? 1 : 0, 1, samples);
    }
  }

  // A card has a switch of its own, behind which the link is always whole. So the narrowest on its path
  // counts.
  static void ReadLink(const AmdGpu& gpu, Samples& samples) {
    std::optional<double> width;
    std::optional<double> gigatransfers;
    for (std::filesystem::path port = gpu.folder; std::filesystem::exists(port / "current_link_width");
         port = port.parent_path()) {
      const std::string speed = ReadWord(port / "current_link_speed");
      if (const double lanes = ReadNumber(port / "current_link_width").value_or(0); lanes > 0 && lanes <= 32)
        width = std::min(width.value_or(lanes), lanes);
      if (double rate = 0; absl::SimpleAtod(speed.substr(0, speed.find(' ')), &rate) && rate > 0)
        gigatransfers = std::min(gigatransfers.value_or(rate), rate);
    }
    Add(gpu, quantity::kPcieWidth, width, 1, samples);
    // The generations have 2.5, 5, 8, 16, 32 and 64 GT/s.
    if (gigatransfers) Add(gpu, quantity::kPcieGeneration, std::round(std::log2(*gigatransfers)), 1, samples);
  }

  static void ReadErrorCounts(const AmdGpu& gpu, Samples& samples) {
    static const RE2 kCounts(R"(ue: (\d+)\s+ce: (\d+))");
    std::optional<double> uncorrected;
    std::optional<double> corrected;
    for (const std::filesystem::path& file : ListEntries(gpu.folder / "ras")) {
      const std::string block = file.filename();
      double ue = 0;
      double ce = 0;
      if (!(block.ends_with("_err_count") || block.starts_with("aca_")) ||
          !RE2::PartialMatch(ReadWord(file), kCounts, &ue, &ce))
        continue;
      if (block.find("xgmi") != std::string::npos) {
        Add(gpu, quantity::kFabricErrors, ue + ce, 1, samples);
      } else {
        uncorrected = uncorrected.value_or(0) + ue;
        corrected = corrected.value_or(0) + ce;
      }
    }
    Add(gpu, quantity::kEccUncorrected, uncorrected, 1, samples);
    Add(gpu, quantity::kEccCorrected, corrected, 1, samples);
  }

  std::filesystem::path root_;
  std::vector<AmdGpu> gpus_;
  int run_ = 0;
  std::int64_t reads_ = 0;  // Since the current run, or idle period, began.
};

std::unique_ptr<Probe> MakeAmdProbe(const ProbeOptions& options) {
  return std::make_unique<AmdProbe>(options.root);
}

const Registration<ProbeKind> kAmdProbe({.order = 45, .make = MakeAmdProbe});

}  // namespace
}  // namespace regatta
