#include <fmt/format.h>

#include <cmath>
#include <map>
#include <set>

#include "agent/probes/probe.h"
#include "agent/probes/support/host.h"
#include "agent/probes/support/kernel_files.h"

namespace regatta {
namespace {

namespace fs = std::filesystem;

// Zones overlap: `core` and `uncore` lie within a package, `psys` around all of them, and the mmio tree
// repeats them. So packages are summed as `cpu`, DRAM and the platform are kept apart, and the rest is passed
// over.
std::string DeviceOf(const std::string& zone) {
  if (zone.starts_with("package-")) return "cpu";
  if (zone == "psys") return "platform";
  return zone == "dram" ? zone : "";
}

class RaplProbe final : public Probe {
 public:
  explicit RaplProbe(fs::path root) : root_(std::move(root)) {}

  std::string name() const override { return "rapl"; }

  bool Discover(Inventory& /*inventory*/) override {
    for (const fs::path& folder : ListEntries(root_ / "sys/class/powercap")) {
      const std::string zone = ReadWord(folder / "name");
      if (!folder.filename().string().starts_with("intel-rapl:") || DeviceOf(zone).empty()) continue;
      if (!ReadNumber(folder / "energy_uj")) {
        ReportProblem(fmt::format("cannot read {}", (folder / "energy_uj").string()),
                      "Most systems keep it for root. Let the agent's group read "
                      "/sys/class/powercap/intel-rapl:*/energy_uj.");
        return false;
      }
      zones_.push_back({.name = zone,
                        .counter = folder / "energy_uj",
                        .range = ReadNumber(folder / "max_energy_range_uj").value_or(0)});
    }
    return !zones_.empty();
  }

  void Read(const SamplingScope& /*scope*/, Samples& samples) override {
    std::map<std::string, double> steps;
    std::set<std::string> unread;
    const Zone* previous = nullptr;
    for (Zone& zone : zones_) {
      const std::optional<double> step = zone.Advance();
      if (!step) unread.insert(DeviceOf(zone.name));
      if (previous == nullptr || !RepeatsItsSibling(zone, *previous))
        steps[DeviceOf(zone.name)] += step.value_or(0);
      if (DeviceOf(zone.name) == "cpu") previous = &zone;
    }
    const Seconds now = Now().awake;
    const Seconds interval = now - std::exchange(last_read_, now);
    for (const auto& [device, microjoules] : steps) {
      // A decrease makes the recorder skip the interval. Leaving the counter unchanged would be read as 0 W.
      double& joules = joules_[device];
      joules += unread.contains(device) ? -1 : microjoules / 1e6;
      samples.push_back({device, quantity::kEnergy, joules});
      // The counters move about once a millisecond.
      if (!unread.contains(device) && interval > std::chrono::milliseconds(20))
        samples.push_back({device, quantity::kPower, microjoules / 1e6 / interval.count()});
    }
  }

 private:
  struct Zone {
    // Returns the microjoules since the last call. The counter may have wrapped once; reads are too frequent
    // for it to wrap twice.
    std::optional<double> Advance() {
      const std::optional<double> before = std::exchange(last, ReadNumber(counter));
      if (!before || !last || (*last < *before && range == 0)) return std::nullopt;
      return *last - *before + (*last < *before ? range : 0);
    }

    std::string name;
    fs::path counter;
    double range = 0;
    std::optional<double> last;
  };

  // Some chips show one counter once for each die.
  bool RepeatsItsSibling(const Zone& zone, const Zone& previous) {
    constexpr double kMicrojoulesBetweenReads = 1e6;
    const std::size_t die = zone.name.find("-die-");
    if (die == std::string::npos || !previous.name.starts_with(zone.name.substr(0, die + 1)) || !zone.last ||
        !previous.last || std::abs(*zone.last - *previous.last) > kMicrojoulesBetweenReads) {
      return false;
    }
    ReportProblem(fmt::format("{} and {} read the same, so they are counted once", previous.name, zone.name),
                  "Check the CPU's energy against a meter.");
    return true;
  }

  fs::path root_;
  std::vector<Zone> zones_;
  std::map<std::string, double> joules_;
  Seconds last_read_{};
};

std::unique_ptr<Probe> MakeRaplProbe(const ProbeOptions& options) {
  return std::make_unique<RaplProbe>(options.root);
}

const Registration<ProbeKind> kRaplProbe({.order = 30, .make = MakeRaplProbe});

}  // namespace
}  // namespace regatta
