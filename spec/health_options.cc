#include "spec/health_options.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <vector>

#include "base/error.h"
#include "core/health/checks.h"
#include "core/health/expected_hardware.h"
#include "core/types/workload_names.h"
#include "spec/benchmark_text.h"
#include "spec/expected_hardware_file.h"
#include "system/files.h"

namespace regatta {

void HealthOptions::Declare(CLI::App& command) {
  command
      .add_option("--level", level, "quick takes under a minute, full under ten, and burn-in its --duration")
      ->transform(CLI::IsMember({"quick", "full", "burn-in"}, CLI::ignore_case))
      ->type_name("LEVEL");
  command.add_option("--duration", duration, "How long the sustained load lasts")->type_name("TIME");
  command
      .add_option("--device", device,
                  "One card such as cuda:3, or cpu (default: every accelerator, or else the CPU)")
      ->type_name("DEVICE");
  command
      .add_option("--expect", expect, "A file of what the machine should have, and how fast that should be")
      ->type_name("FILE");
  command.add_option("--save", save, "Write such a file from this check, unless it fails")->type_name("FILE");
  command.add_flag("--accept", accept,
                   "Hold this machine to this check's values from now on, unless it fails");
  command.add_flag("--allow-unknown", allow_unknown, "Exit with 0 even if something could not be checked");
  command.add_flag("--details", details, "Also list the checks that passed");
}

v1::JobSpec HealthOptions::MakeSpec() const {
  std::vector<std::string> words = {kHealth, "level=" + level};
  if (!device.empty()) words.push_back("device=" + device);
  if (accept) words.emplace_back("accept=yes");
  if (drain) words.emplace_back("drain=yes");
  v1::JobSpec spec;
  v1::Benchmark& benchmark = *spec.add_benchmarks() = ParseBenchmark(words, {});
  if (!duration.empty()) ApplySetting(benchmark, "duration", duration);
  if (!expect.empty()) *benchmark.mutable_expected() = LoadExpectedHardware(expect);
  if (!save.empty() && (std::filesystem::is_directory(save) ||
                        access(std::filesystem::absolute(save).parent_path().c_str(), W_OK) != 0))
    throw Invalid("--save cannot write a file at {}", save);
  return spec;
}

std::string HealthOptions::Save(std::span<const MachineHealth> machines) const {
  std::vector<v1::HealthReport> reports;
  for (const auto& [machine, report] : machines) {
    reports.push_back(report);
    const std::string why = WhyNoGoodValues(report);
    if (why.empty()) continue;
    if (!save.empty()) return fmt::format("{} was not written, since {} on {}.", save, why, machine);
    if (accept) return fmt::format("{} was not accepted, since {}.", machine, why);
  }
  if (save.empty() || reports.empty()) return "";
  const std::string text = FormatExpectedHardware(ExpectedFrom(reports));
  ReplaceFile(std::filesystem::absolute(save), text);
  // A service under another user may have to read it.
  std::filesystem::permissions(save, std::filesystem::perms::group_read | std::filesystem::perms::others_read,
                               std::filesystem::perm_options::add);
  return fmt::format("Wrote {}.", save);
}

int HealthOptions::ExitStatus(std::span<const MachineHealth> machines) const {
  const bool each_was_checked =
      !machines.empty() && std::ranges::all_of(machines, [](const MachineHealth& each) {
        return std::ranges::any_of(each.report.devices(), WasMeasured);
      });
  return IsAcceptableVerdict(WorstVerdict(machines), allow_unknown && each_was_checked) ? 0 : 1;
}

}  // namespace regatta
