#include <absl/strings/match.h>
#include <re2/re2.h>
#include <sys/stat.h>

#include <ctime>

#include "agent/probes/probe.h"
#include "agent/probes/support/cloud.h"
#include "agent/probes/support/kernel_files.h"
#include "agent/probes/support/tool.h"
#include "system/home.h"

namespace regatta {
namespace {

namespace fs = std::filesystem;

std::string Container(const fs::path& root) {
  if (!EnvironmentVariable("KUBERNETES_SERVICE_HOST").empty()) return "kubernetes";
  std::error_code unreadable;
  if (fs::exists(root / ".dockerenv", unreadable)) return "docker";
  if (fs::exists(root / "run/.containerenv", unreadable)) return "podman";
  const std::string first = std::string(1, '\0') + ReadWord(root / "proc/1/environ");
  return fs::exists(root / "run/host/container-manager", unreadable) ||
                 absl::StrContains(first, std::string(1, '\0') + "container=")
             ? "other"
             : "";
}

// Kaggle's image is built on Colab's, and has its variables too.
std::string Notebook() {
  if (!EnvironmentVariable("KAGGLE_KERNEL_RUN_TYPE").empty()) return "kaggle";
  return EnvironmentVariable("COLAB_RELEASE_TAG").empty() ? "" : "colab";
}

std::string Virtualization(const fs::path& root) {
  const std::string release = ReadWord(root / "proc/sys/kernel/osrelease");
  if (absl::StrContains(release, "WSL2") || absl::StrContains(release, "microsoft-standard")) return "wsl2";
  return absl::StrContains(release, "Microsoft") ? "wsl1" : "";
}

// Reports the platform, whether the machine is on battery, and whether somebody is using it.
class PlatformProbe final : public Probe {
 public:
  PlatformProbe(fs::path root, bool watch_input) : root_(std::move(root)), watch_input_(watch_input) {}

  std::string name() const override { return "platform"; }

  bool Discover(Inventory& inventory) override {
    Params& facts = inventory.facts;
    DescribeCloud(root_, facts);
    // Several can be true at once, as with Docker inside WSL2. The label is the last one that is.
    inventory.labels["platform"] = "local";
    for (const auto& [fact, value] : {std::pair("container", Container(root_)),
                                      {"cloud", Lookup(facts, "cloud")},
                                      {"virtualization", Virtualization(root_)},
                                      {"notebook", Notebook()}}) {
      if (value.empty()) continue;
      facts[fact] = value;
      inventory.labels["platform"] = fact == std::string_view("container") ? fact : value;
    }
    if (facts.contains("instance")) inventory.labels["instance"] = facts.at("instance");

    for (const fs::path& supply : ListEntries(root_ / "sys/class/power_supply")) {
      // A battery with the scope Device belongs to a peripheral, such as a mouse.
      if (ReadWord(supply / "type") == "Battery" && ReadWord(supply / "scope") != "Device")
        batteries_.push_back(supply / "status");
    }
    ioreg_ = FindTool("ioreg");
    pmset_ = FindTool("pmset");
    if (!pmset_.empty() && !absl::StrContains(RunTool({pmset_, "-g", "batt"}), "InternalBattery"))
      pmset_.clear();
    if (!batteries_.empty() || !pmset_.empty()) facts["battery"] = inventory.labels["battery"] = "yes";
    return true;
  }

  void Read(const SamplingScope& /*scope*/, Samples& samples) override {
    if (!batteries_.empty() || !pmset_.empty())
      samples.push_back({"platform", quantity::kOnBattery, OnBattery() ? 1.0 : 0.0});
    if (!watch_input_) return;
    if (const std::optional<Seconds> idle = InputIdle())
      samples.push_back({"platform", quantity::kInputIdle, idle->count()});
  }

  std::chrono::milliseconds Interval(const SamplingScope& scope) const override {
    if (pmset_.empty() && ioreg_.empty()) return std::chrono::seconds(scope.busy() ? 1 : 5);
    return std::chrono::seconds(scope.busy() ? 5 : 15);
  }

 private:
  bool OnBattery() const {
    if (!pmset_.empty()) return absl::StrContains(RunTool({pmset_, "-g", "batt"}), "'Battery Power'");
    return std::ranges::any_of(batteries_,
                               [](const fs::path& status) { return ReadWord(status) == "Discharging"; });
  }

  // Without privileges, the only sign of a user on Linux is a terminal's access time, which changes when
  // somebody types.
  std::optional<Seconds> InputIdle() const {
    static const RE2 kIdleTime(R"("HIDIdleTime" = (\d+))");
    if (double nanoseconds = 0;
        !ioreg_.empty() &&
        RE2::PartialMatch(RunTool({ioreg_, "-r", "-d", "1", "-c", "IOHIDSystem"}), kIdleTime, &nanoseconds)) {
      return Seconds(nanoseconds / 1e9);
    }
    std::time_t latest = 0;
    for (const fs::path& terminal : ListEntries(root_ / "dev/pts")) {
      if (struct stat status{}; terminal.filename() != "ptmx" && stat(terminal.c_str(), &status) == 0)
        latest = std::max(latest, status.st_atime);
    }
    if (latest == 0) return std::nullopt;
    return Seconds(std::max(std::difftime(std::time(nullptr), latest), 0.0));
  }

  fs::path root_;
  bool watch_input_;
  std::vector<fs::path> batteries_;
  fs::path ioreg_;
  fs::path pmset_;
};

std::unique_ptr<Probe> MakePlatformProbe(const ProbeOptions& options) {
  return std::make_unique<PlatformProbe>(options.root, options.watch_input);
}

const Registration<ProbeKind> kPlatformProbe({.order = 20, .make = MakePlatformProbe});

}  // namespace
}  // namespace regatta
