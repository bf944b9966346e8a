#include "agent/probes/powermetrics.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <pugixml.hpp>
#include <unistd.h>

#include <array>
#include <optional>

#include "agent/probes/probe.h"
#include "agent/probes/support/tool.h"
#include "base/error.h"

namespace regatta {
namespace {

// docs/platforms.md has these in its line for sudoers, so a change here breaks users' machines.
constexpr std::array kArguments = {"-f", "plist", "-i", "500",
                                   "-b", "1",     "-s", "cpu_power,gpu_power,thermal"};

// Real output repeats keys. The first counts.
pugi::xml_node Entry(pugi::xml_node dict, std::string_view key) {
  for (const pugi::xml_node each : dict.children("key")) {
    if (each.child_value() == key) return each.next_sibling();
  }
  return {};
}

std::optional<double> Number(pugi::xml_node dict, std::string_view key) {
  const pugi::xml_node node = Entry(dict, key);
  return node.empty() ? std::nullopt : std::optional(node.text().as_double());
}

Samples ReadRecord(std::string_view xml) {
  pugi::xml_document document;
  document.load_buffer(xml.data(), xml.size());
  const pugi::xml_node record = document.child("plist").child("dict");
  const double seconds = Number(record, "elapsed_ns").value_or(0) / 1e9;
  if (seconds <= 0) throw Failed("powermetrics printed something that is not a sample");
  const pugi::xml_node processor = Entry(record, "processor");
  const pugi::xml_node gpu = Entry(record, "gpu");

  Samples samples;
  // The chip is summed from its parts, since the totals of macOS 12 and 13 measure different things.
  double millijoules = 0;
  for (const auto& [device, key] :
       {std::pair("cpu", "cpu_energy"), {"mps:0", "gpu_energy"}, {"ane", "ane_energy"}}) {
    const std::optional<double> energy = Number(processor.empty() ? gpu : processor, key);
    if (energy) samples.push_back({device, quantity::kPower, *energy / 1000 / seconds, Seconds(seconds)});
    millijoules += energy.value_or(0);
  }
  if (Number(processor, "cpu_energy"))
    samples.push_back({"soc", quantity::kPower, millijoules / 1000 / seconds, Seconds(seconds)});

  double hertz = 0;
  for (const pugi::xml_node cluster : Entry(processor, "clusters").children())
    hertz = std::max(hertz, Number(cluster, "freq_hz").value_or(0));
  if (hertz > 0) samples.push_back({"cpu", quantity::kClock, hertz / 1e6});
  // This one holds MHz, despite its name.
  if (const std::optional<double> megahertz = Number(gpu, "freq_hz"))
    samples.push_back({"mps:0", quantity::kClock, *megahertz});
  if (const std::string_view pressure = Entry(record, "thermal_pressure").child_value(); !pressure.empty()) {
    samples.push_back({"soc", quantity::kThrottled, pressure == "Nominal" ? 0.0 : 1.0});
  }
  return samples;
}

// Reads the power of Apple's chips from powermetrics, which it runs only during a benchmark.
class PowermetricsProbe final : public Probe {
 public:
  std::string name() const override { return "powermetrics"; }

  bool Discover(Inventory& /*inventory*/) override {
    program_ = FindTool("powermetrics");
    return !program_.empty();
  }

  void Read(const SamplingScope& scope, Samples& samples) override {
    if (std::exchange(run_, scope.run) != scope.run) {
      tool_.reset();
      output_.clear();
      if (scope.busy()) Start();
    }
    if (!tool_) return;
    try {
      std::vector<Samples> records;
      while ((records = TakePowerRecords(output_)).empty()) {
        if (!tool_->ReadMore(output_)) throw Failed("powermetrics stopped: {}", Excerpt(output_));
      }
      samples = std::move(records.back());
    } catch (const Error& error) {
      tool_.reset();
      const std::string rule = absl::StrReplaceAll(
          fmt::format("{} {}", program_.string(), fmt::join(kArguments, " ")), {{",", "\\,"}});
      ReportProblem(error.what(),
                    "It needs root. Add this with `sudo visudo`: %admin ALL=(root) NOPASSWD: " + rule);
    }
  }

 private:
  void Start() {
    std::vector<std::string> argv = {program_};
    if (geteuid() != 0) argv.insert(argv.begin(), {"sudo", "-n"});
    argv.insert(argv.end(), kArguments.begin(), kArguments.end());
    tool_.emplace(std::move(argv));
  }

  std::filesystem::path program_;
  int run_ = 0;
  std::optional<Tool> tool_;
  std::string output_;
};

std::unique_ptr<Probe> MakePowermetricsProbe(const ProbeOptions& /*options*/) {
  return std::make_unique<PowermetricsProbe>();
}

const Registration<ProbeKind> kPowermetricsProbe({.order = 60, .make = MakePowermetricsProbe});

}  // namespace

std::vector<Samples> TakePowerRecords(std::string& output) {
  constexpr std::string_view kEnd = "</plist>";
  std::vector<Samples> records;
  for (std::size_t end = 0; (end = output.find(kEnd)) != std::string::npos;
       output.erase(0, end + kEnd.size())) {
    const std::size_t start = std::min(output.find("<plist"), end);
    records.push_back(ReadRecord(std::string_view(output).substr(start, end + kEnd.size() - start)));
  }
  return records;
}

}  // namespace regatta
