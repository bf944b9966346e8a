#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "agent/probes/probe.h"
#include "agent/probes/support/cgroup.h"
#include "agent/probes/support/host.h"
#include "agent/probes/support/kernel_files.h"
#include "core/metrics/quantity.h"
#include "core/types/labels.h"

namespace regatta {
namespace {

namespace fs = std::filesystem;

// Values that need a file read for each core or thread are sampled only once in this many reads.
constexpr int kSlowEvery = 5;

// The CPU time and the memory of this agent and the run that it has started.
class Family {
 public:
  void Find() {
    keepers_ = ChildrenOf(getpid());
    members_.clear();
    std::vector<pid_t> parents = keepers_;
    for (std::size_t i = 0; i < parents.size(); ++i) {
      for (const pid_t child : ChildrenOf(parents[i])) {
        parents.push_back(child);
        members_.push_back(child);
      }
    }
  }

  // Parents come first, so a child that is reaped meanwhile is missed once and never counted twice.
  ProcessUse Use() const {
    ProcessUse total{.cpu = ReadProcessUse(getpid()).value_or(ProcessUse()).cpu};
    for (const pid_t keeper : keepers_) total.cpu += ReadProcessUse(keeper).value_or(ProcessUse()).cpu;
    for (const pid_t member : members_) {
      const ProcessUse use = ReadProcessUse(member).value_or(ProcessUse());
      total.cpu += use.cpu;
      total.resident_bytes += use.resident_bytes;
    }
    return total;
  }

 private:
  std::vector<pid_t> keepers_;
  std::vector<pid_t> members_;
};

class HostProbe final : public Probe {
 public:
  explicit HostProbe(fs::path root) : root_(std::move(root)), cgroup_(root_) {}

  std::string name() const override { return "host"; }

  bool Discover(Inventory& inventory) override {
    Params& facts = inventory.facts;
    DescribeHost(root_, facts);
    utsname system{};
    uname(&system);
    facts["kernel"] = system.release;
    // Linux says aarch64 where macOS says arm64.
    facts["arch"] = absl::StrReplaceAll(system.machine, {{"aarch64", "arm64"}});
    facts["cpus"] = std::to_string(cgroup_.UsableCpus(SchedulableCpus()));
    constexpr std::int64_t kNoLimit = std::int64_t{1} << 60;
    if (const std::int64_t room = cgroup_.UsableMemory(kNoLimit); room < kNoLimit) {
      facts["memory_under_cgroup"] = FormatQuantity(static_cast<double>(room), "bytes");
    }
    for (const char* key : {"os", "arch", "cpu", "cpus"}) {
      if (facts.contains(key)) inventory.labels[key] = ToLabelWord(facts.at(key));
    }
    FindSensors();
    return true;
  }

  void Read(const SamplingScope& scope, Samples& samples) override {
    if (std::exchange(run_, scope.run) != scope.run) reads_ = 0;
    const bool slow_too = !scope.busy() || reads_ % kSlowEvery == 0;
    if (slow_too || reads_ < kSlowEvery) family_.Find();
    const Reading now{.cores = ReadCpuTimes(root_), .family = family_.Use(), .awake = Now().awake};
    if (scope.busy() && now.family.resident_bytes > 0)
      samples.push_back({"job", quantity::kMemory, now.family.resident_bytes});
    if (scope.busy() && reads_ == 0) {
      last_ = last_slow_ = now;  // Time before the run must not count toward it.
    } else {
      AddShares(now, samples);
    }
    if (slow_too) AddSlow(now, scope.busy(), samples);
    ++reads_;
  }

 private:
  struct Reading {
    std::map<int, CpuTimes> cores;
    ProcessUse family;
    Seconds awake{};
  };

  void FindSensors() {
    for (const fs::path& chip : ListEntries(root_ / "sys/class/hwmon")) {
      const std::string kind = ReadWord(chip / "name");
      if (kind == "coretemp" || kind == "k10temp" || kind == "zenpower" || kind == "cpu_thermal")
        thermometers_.push_back(chip / "temp1_input");
    }
    for (const fs::path& policy : ListEntries(root_ / "sys/devices/system/cpu/cpufreq")) {
      if (ReadNumber(policy / "scaling_cur_freq")) clocks_.push_back(policy / "scaling_cur_freq");
    }
  }

  void AddShares(const Reading& now, Samples& samples) {
    CpuTimes spent;
    for (const auto& [core, times] : now.cores) {
      if (!last_.cores.contains(core)) continue;
      spent.busy += times.busy - last_.cores.at(core).busy;
      spent.stolen += times.stolen - last_.cores.at(core).stolen;
      spent.total += times.total - last_.cores.at(core).total;
    }
    // CPU time is counted in kernel ticks, so a share of a short interval is mostly rounding. The next read
    // includes this one's time.
    if (now.awake - last_.awake < std::chrono::milliseconds(50)) return;
    if (spent.total <= Seconds::zero()) {
      last_ = now;
      return;
    }
    // The host's and the job's counters update at different moments. If the job seems to have used more than
    // the host, the excess moves to the next read.
    const Seconds own = std::clamp(now.family.cpu - last_.family.cpu, Seconds::zero(), spent.total);
    samples.push_back({"cpu", quantity::kUtilization, spent.busy / spent.total});
    samples.push_back({"cpu", quantity::kSteal, spent.stolen / spent.total});
    samples.push_back({"job", quantity::kUtilization, own / spent.total});
    last_ = {.cores = now.cores, .family = {.cpu = last_.family.cpu + own}, .awake = now.awake};
  }

  void AddSlow(const Reading& now, bool with_cores, Samples& samples) {
    for (const auto& [core, times] : now.cores) {
      if (!with_cores || !last_slow_.cores.contains(core)) continue;
      const CpuTimes& before = last_slow_.cores.at(core);
      if (times.total > before.total)
        samples.push_back({fmt::format("core:{}", core), quantity::kUtilization,
                           (times.busy - before.busy) / (times.total - before.total)});
    }
    const auto add_highest = [&](const std::vector<fs::path>& files, const Quantity& what) {
      double highest = 0;
      for (const fs::path& file : files) highest = std::max(highest, ReadNumber(file).value_or(0));
      if (highest > 0)
        samples.push_back({"cpu", what, highest / 1000});  // From kHz, or thousandths of a degree.
    };
    add_highest(clocks_, quantity::kClock);
    add_highest(thermometers_, quantity::kTemperature);

    const Seconds held_back = cgroup_.ThrottledTime();
    const std::optional<double> events =
        ReadNumber(root_ / "sys/devices/system/cpu/cpu0/thermal_throttle/package_throttle_count");
    if (reads_ > 0) {
      samples.push_back({"job", quantity::kQuotaThrottled,
                         std::min((held_back - held_back_) / (now.awake - last_slow_.awake), 1.0)});
      if (events) samples.push_back({"cpu", quantity::kThrottled, *events > throttle_events_ ? 1.0 : 0.0});
    }
    held_back_ = held_back;
    throttle_events_ = events.value_or(0);
    last_slow_ = now;
  }

  fs::path root_;
  Cgroup cgroup_;
  std::vector<fs::path> thermometers_;
  std::vector<fs::path> clocks_;
  Family family_;

  int run_ = 0;
  std::int64_t reads_ = 0;  // Since the current run, or idle period, began.
  Reading last_;
  Reading last_slow_;
  Seconds held_back_{};
  double throttle_events_ = 0;
};

std::unique_ptr<Probe> MakeHostProbe(const ProbeOptions& options) {
  return std::make_unique<HostProbe>(options.root);
}

const Registration<ProbeKind> kHostProbe({.order = 10, .make = MakeHostProbe});

}  // namespace
}  // namespace regatta
