#include <absl/strings/match.h>
#include <re2/re2.h>

#include "agent/probes/probe.h"
#include "agent/probes/support/tool.h"
#include "base/error.h"

namespace regatta {
namespace {

// What ioreg tells anybody about the GPU of one of Apple's chips.
class AppleGpuProbe final : public Probe {
 public:
  std::string name() const override { return "apple-gpu"; }

  bool Discover(Inventory& inventory) override {
    ioreg_ = FindTool("ioreg");
    const std::string entry = ioreg_.empty() ? "" : Ask();
    if (!absl::StrContains(entry, "AGXAccelerator")) return false;
    v1::Device& device = inventory.devices.emplace_back();
    device.set_name(kDevice);
    if (!RE2::PartialMatch(entry, R"re("model" = "([\w ]+)")re", device.mutable_model()))
      device.set_model("Apple GPU");
    if (std::string cores; RE2::PartialMatch(entry, R"("gpu-core-count" = (\d+))", &cores))
      inventory.facts["gpu_cores"] = cores;
    inventory.labels["accelerator"] = "apple";
    return true;
  }

  // Whole keys are matched, since newer systems add "In use system memory (driver)".
  void Read(const SamplingScope& scope, Samples& samples) override {
    static const RE2 kBusy(R"("Device Utilization %"=(\d+))");
    static const RE2 kInUse(R"("In use system memory"=(\d+))");
    if (!scope.Covers(kDevice)) return;
    const std::string entry = Ask();
    if (double percent = 0; RE2::PartialMatch(entry, kBusy, &percent))
      samples.push_back({kDevice, quantity::kUtilization, percent / 100});
    if (double bytes = 0; RE2::PartialMatch(entry, kInUse, &bytes))
      samples.push_back({kDevice, quantity::kMemory, bytes});
    if (samples.empty()) throw Failed("ioreg gives no statistics: {}", Excerpt(entry));
  }

  std::chrono::milliseconds Interval(const SamplingScope& scope) const override {
    return std::chrono::seconds(scope.busy() ? 1 : 30);
  }

 private:
  static constexpr const char* kDevice = "mps:0";

  std::string Ask() const { return RunTool({ioreg_, "-r", "-d", "1", "-w", "0", "-c", "IOAccelerator"}); }

  std::filesystem::path ioreg_;
};

std::unique_ptr<Probe> MakeAppleGpuProbe(const ProbeOptions& /*options*/) {
  return std::make_unique<AppleGpuProbe>();
}

const Registration<ProbeKind> kAppleGpuProbe({.order = 50, .make = MakeAppleGpuProbe});

}  // namespace
}  // namespace regatta
