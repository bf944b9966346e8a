#include <algorithm>
#include <vector>

#include "agent/probes/probe.h"
#include "agent/probes/support/nvidia_gpus.h"
#include "core/telemetry/device_errors.h"

namespace regatta {
namespace {

// The counters and links of NVIDIA's cards. These calls are slow, so they have a thread of their own. A card
// that lacks one is no problem here, and a health check says so where it matters.
class NvidiaHealthProbe final : public Probe {
 public:
  explicit NvidiaHealthProbe(std::filesystem::path root) : root_(std::move(root)) {}

  std::string name() const override { return "nvidia-health"; }
  bool counts_errors() const override { return true; }

  bool Discover(Inventory& /*inventory*/) override {
    if (!nvml_.Load(root_)) return false;
    const bool has_events = nvml_.Call("nvmlInit_v2") == Nvml::kSuccess &&
                            nvml_.Call("nvmlEventSetCreate", &events_) == Nvml::kSuccess;
    const NvidiaGpus gpus = ListNvidiaGpus(nvml_);
    for (const NvidiaGpu& gpu : gpus.offered) {
      cards_.push_back({.name = gpu.device.name(),
                        .board = gpu.board,
                        .has_events = has_events && nvml_.Call("nvmlDeviceRegisterEvents", gpu.board,
                                                               Nvml::kXidEvent, events_) == Nvml::kSuccess});
    }
    return !cards_.empty();
  }

  // It reads every card, so that Prometheus sees no gaps while a run has only some of them.
  void Read(const SamplingScope& /*scope*/, Samples& samples) override {
    TakeXids();
    for (const Card& card : cards_) {
      if (card.has_events)
        samples.insert(samples.end(), {{card.name, quantity::kXidEvents, card.xids},
                                       {card.name, quantity::kXid, static_cast<double>(card.xid)}});
      ReadMemoryErrors(card, samples);
      ReadFabric(card, samples);
      const auto add = [&](const Quantity& what, const char* function, double scale = 1) {
        if (unsigned number = 0; nvml_.Call(function, card.board, &number) == Nvml::kSuccess)
          samples.push_back({card.name, what, number * scale});
      };
      add(quantity::kPcieReplays, "nvmlDeviceGetPcieReplayCounter");
      add(quantity::kPcieWidth, "nvmlDeviceGetCurrPcieLinkWidth");
      add(quantity::kPcieGeneration, "nvmlDeviceGetCurrPcieLinkGeneration");
      add(quantity::kPowerLimit, "nvmlDeviceGetEnforcedPowerLimit", 0.001);
      add(quantity::kDefaultPowerLimit, "nvmlDeviceGetPowerManagementDefaultLimit", 0.001);
    }
  }

  std::chrono::milliseconds Interval(const SamplingScope& /*scope*/) const override {
    return std::chrono::seconds(5);
  }

 private:
  struct Card {
    std::string name;
    Nvml::Handle board = nullptr;
    bool has_events = false;
    double xids = 0;
    int xid = 0;
  };

  void TakeXids() {
    constexpr int kMostAtOnce = 1000;
    Nvml::Event event{};
    for (int i = 0; i < kMostAtOnce && events_ != nullptr &&
                    nvml_.Call("nvmlEventSetWait_v2", events_, &event, 0U) == Nvml::kSuccess;
         ++i) {
      const auto code = static_cast<int>(event.data);
      for (Card& card : cards_) {
        if (card.board != event.device || IsProgramsXid(code)) continue;
        ++card.xids;
        if (IsFatalXid(code) || !IsFatalXid(card.xid)) card.xid = code;
      }
    }
  }

  void ReadMemoryErrors(const Card& card, Samples& samples) {
    for (const auto& [what, type] : {std::pair(quantity::kEccCorrected, Nvml::kCorrected),
                                     std::pair(quantity::kEccUncorrected, Nvml::kUncorrected)}) {
      if (unsigned long long count = 0; nvml_.Call("nvmlDeviceGetTotalEccErrors", card.board, type,
                                                   Nvml::kSinceDriverLoad, &count) == Nvml::kSuccess)
        samples.push_back({card.name, what, static_cast<double>(count)});
    }
    unsigned corrected = 0;
    unsigned uncorrected = 0;
    unsigned pending = 0;
    unsigned failed = 0;
    int retiring = 0;  // Cards before Ampere retire pages, and remap no rows.
    const bool remaps = nvml_.Call("nvmlDeviceGetRemappedRows", card.board, &corrected, &uncorrected,
                                   &pending, &failed) == Nvml::kSuccess;
    const bool retires = !remaps && nvml_.Call("nvmlDeviceGetRetiredPagesPendingStatus", card.board,
                                               &retiring) == Nvml::kSuccess;
    Nvml::Field recovery{.id = Nvml::Field::kRecoveryAction};
    const bool advises = nvml_.Call("nvmlDeviceGetFieldValues", card.board, 1, &recovery) == Nvml::kSuccess &&
                         recovery.status == Nvml::kSuccess;
    if (remaps) {
      samples.push_back({card.name, quantity::kRemappedRows, static_cast<double>(corrected + uncorrected)});
      samples.push_back({card.name, quantity::kRemapFailed, failed > 0 ? 1.0 : 0.0});
    }
    if (remaps || retires || advises)
      samples.push_back({card.name, quantity::kNeedsReset,
                         pending > 0 || retiring > 0 || (advises && recovery.value > 0) ? 1.0 : 0.0});
  }

  void ReadFabric(const Card& card, Samples& samples) {
    double links = 0;
    std::optional<double> errors;
    unsigned link = 0;
    for (int is_up = 0; link < Nvml::kMostLinks &&
                        nvml_.Call("nvmlDeviceGetNvLinkState", card.board, link, &is_up) == Nvml::kSuccess;
         ++link) {
      links += is_up;
      for (int counter = 0; counter < Nvml::kLinkErrorCounters; ++counter) {
        if (unsigned long long count = 0; nvml_.Call("nvmlDeviceGetNvLinkErrorCounter", card.board, link,
                                                     counter, &count) == Nvml::kSuccess)
          errors = errors.value_or(0) + static_cast<double>(count);
      }
    }
    if (link > 0) samples.push_back({card.name, quantity::kFabricLinks, links});
    if (errors) samples.push_back({card.name, quantity::kFabricErrors, *errors});
  }

  std::filesystem::path root_;
  Nvml nvml_;
  Nvml::EventSet events_ = nullptr;
  std::vector<Card> cards_;
};

std::unique_ptr<Probe> MakeNvidiaHealthProbe(const ProbeOptions& options) {
  return std::make_unique<NvidiaHealthProbe>(options.root);
}

const Registration<ProbeKind> kNvidiaHealthProbe({.order = 41, .make = MakeNvidiaHealthProbe});

}  // namespace
}  // namespace regatta
