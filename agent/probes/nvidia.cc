#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <climits>
#include <optional>
#include <set>

#include "agent/probes/probe.h"
#include "agent/probes/support/nvidia_gpus.h"

namespace regatta {
namespace {

constexpr int kProcessesEvery = 10;
// The longest time between updates of a card's power sensor, and so of its energy counter.
constexpr Seconds kSensorUpdate = std::chrono::milliseconds(100);
// Most cards since Ampere answer nvmlDeviceGetPowerUsage with a mean over this time.
constexpr Seconds kPowerUsageWindow = std::chrono::seconds(1);

class NvidiaProbe final : public Probe {
 public:
  explicit NvidiaProbe(std::filesystem::path root) : root_(std::move(root)) {}

  std::string name() const override { return "nvidia"; }

  bool Discover(Inventory& inventory) override {
    if (!nvml_.Load(root_)) return false;
    const NvidiaGpus found = ListNvidiaGpus(nvml_);
    if (found.status != Nvml::kSuccess) {
      ReportProblem("NVML does not start: " + Nvml::Explain(found.status),
                    "See what nvidia-smi says. After a driver's upgrade, restart the machine.");
      return false;
    }
    gpus_ = found.offered;
    for (const int status : found.unreachable) {
      Works("handle of a GPU", status);
      // A container or a Slurm job has no permission for the cards that it was not given.
      if (status != Nvml::kNoPermission) ++inventory.unreachable_devices;
    }
    if (gpus_.empty()) return inventory.unreachable_devices > 0;
    for (const Gpu& gpu : gpus_) inventory.devices.push_back(gpu.device);
    inventory.labels["accelerator"] = "nvidia";
    inventory.facts["driver"] = nvml_.Text("nvmlSystemGetDriverVersion");
    return true;
  }

  void Read(const SamplingScope& scope, Samples& samples) override {
    if (std::exchange(run_, scope.run) != scope.run) reads_ = 0;
    for (const Gpu& gpu : gpus_) {
      if (!scope.Covers(gpu.device.name())) continue;
      lost_ = false;
      ReadGpu(gpu, samples);
      if (scope.busy() && reads_ % kProcessesEvery == 0) ReadProcesses(gpu, samples);
      if (lost_) samples.push_back({gpu.device.name(), quantity::kLost, 1});
    }
    ++reads_;
    if (!missing_.empty()) {
      ReportProblem(fmt::format("NVML gives no {}", fmt::join(missing_, ", ")),
                    "Older cards, MIG, vGPUs and WSL2 each lack some. The other metrics are unaffected.");
    }
  }

 private:
  using Gpu = NvidiaGpu;

  bool Works(std::string_view what, int status) {
    if (status == Nvml::kSuccess) return true;
    lost_ |= status == Nvml::kLostGpu || status == Nvml::kNeedsReset;
    missing_.insert(fmt::format("{} ({})", what, Nvml::Explain(status)));
    return false;
  }

  // Older drivers do not have this field.
  std::optional<unsigned> InstantPower(const Gpu& gpu) {
    Nvml::Field field{.id = Nvml::Field::kInstantPower};
    const bool answered = nvml_.Call("nvmlDeviceGetFieldValues", gpu.board, 1, &field) == Nvml::kSuccess &&
                          field.status == Nvml::kSuccess && field.type == Nvml::Field::kUnsignedType;
    return answered ? std::optional(field.value) : std::nullopt;
  }

  void ReadGpu(const Gpu& gpu, Samples& samples) {
    const auto add = [&](const Quantity& what, int status, const auto& value, double scale,
                         Seconds window = {}) {
      if (Works(what.name, status))
        samples.push_back({gpu.device.name(), what, static_cast<double>(value) * scale, window});
    };
    Nvml::Utilization rates{};
    Nvml::Memory memory{};
    unsigned number = 0;
    unsigned long long wide = 0;
    add(quantity::kUtilization, nvml_.Call("nvmlDeviceGetUtilizationRates", gpu.own, &rates), rates.gpu,
        0.01);
    int status = nvml_.Call("nvmlDeviceGetMemoryInfo", gpu.own, &memory);
    add(quantity::kMemory, status, memory.used - std::min(memory.used, gpu.reserved), 1);
    if (const std::optional<unsigned> milliwatts = InstantPower(gpu)) {
      add(quantity::kPower, Nvml::kSuccess, *milliwatts, 0.001, kSensorUpdate);
    } else {
      add(quantity::kPower, nvml_.Call("nvmlDeviceGetPowerUsage", gpu.board, &number), number, 0.001,
          kPowerUsageWindow);
    }
    add(quantity::kEnergy, nvml_.Call("nvmlDeviceGetTotalEnergyConsumption", gpu.board, &wide), wide, 0.001,
        kSensorUpdate);
    add(quantity::kTemperature, nvml_.Call("nvmlDeviceGetTemperature", gpu.board, Nvml::kCoreSensor, &number),
        number, 1);
    add(quantity::kClock, nvml_.Call("nvmlDeviceGetClockInfo", gpu.board, Nvml::kSmClock, &number), number,
        1);
    status = nvml_.Call("nvmlDeviceGetCurrentClocksEventReasons", gpu.board, &wide);
    if (status == Nvml::kNoFunction)
      status = nvml_.Call("nvmlDeviceGetCurrentClocksThrottleReasons", gpu.board, &wide);
    add(quantity::kThrottled, status, (wide & Nvml::kThrottleBits) != 0, 1);
    add(quantity::kPowerCapped, status, (wide & Nvml::kPowerCapBit) != 0, 1);
  }

  void ReadProcesses(const Gpu& gpu, Samples& samples) {
    std::array<Nvml::Process, 64> processes{};
    unsigned count = processes.size();
    if (nvml_.Call("nvmlDeviceGetComputeRunningProcesses_v3", gpu.own, &count, processes.data()) !=
        Nvml::kSuccess)
      return;
    samples.push_back({gpu.device.name(), quantity::kProcesses, static_cast<double>(count)});
    double bytes = 0;
    for (unsigned i = 0; i < count; ++i) {
      if (processes.at(i).memory == ULLONG_MAX) return;
      bytes += static_cast<double>(processes.at(i).memory);
    }
    if (count > 0) samples.push_back({gpu.device.name(), quantity::kProcessMemory, bytes});
  }

  std::filesystem::path root_;
  Nvml nvml_;
  std::vector<Gpu> gpus_;
  std::set<std::string> missing_;
  bool lost_ = false;
  int run_ = 0;
  std::int64_t reads_ = 0;  // Since the current run, or idle period, began.
};

std::unique_ptr<Probe> MakeNvidiaProbe(const ProbeOptions& options) {
  return std::make_unique<NvidiaProbe>(options.root);
}

const Registration<ProbeKind> kNvidiaProbe({.order = 40, .make = MakeNvidiaProbe});

}  // namespace
}  // namespace regatta
