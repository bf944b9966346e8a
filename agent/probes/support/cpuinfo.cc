#include "agent/probes/support/cpuinfo.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

namespace regatta {
namespace {

using Fields = std::map<std::string_view, std::string_view>;

struct ArmCore {
  std::string_view part;
  const char* name;
  const char* on_ec2;
};

constexpr auto kArmCores = std::to_array<ArmCore>({{"0xd08", "Cortex-A72", "Graviton"},
                                                   {"0xd0c", "Neoverse N1", "Graviton2"},
                                                   {"0xd40", "Neoverse V1", "Graviton3"},
                                                   {"0xd4f", "Neoverse V2", "Graviton4"}});

constexpr std::array kVectorUnits = {
    "avx",   "avx2",    "avx_vnni", "avx512f", "avx512_vnni", "avx512_bf16", "avx512_fp16", "amx_tile",
    "asimd", "asimdhp", "asimddp",  "i8mm",    "bf16",        "sve",         "sve2",        "sme"};

std::string ModelOf(Fields& first, bool on_ec2) {
  if (!first.contains("CPU part")) {
    const std::string plain = absl::StrReplaceAll(first["model name"], {{"(R)", ""}, {"(TM)", ""}});
    return fmt::to_string(
        fmt::join(std::vector<std::string_view>(absl::StrSplit(plain, ' ', absl::SkipEmpty())), " "));
  }
  const auto* core = std::ranges::find(kArmCores, first["CPU part"], &ArmCore::part);
  if (core == kArmCores.end() || first["CPU implementer"] != "0x41")
    return fmt::format("Arm {} {}", first["CPU implementer"], first["CPU part"]);
  return on_ec2 ? fmt::format("AWS {}", core->on_ec2) : fmt::format("Arm {}", core->name);
}

}  // namespace

void DescribeCpuinfo(std::string_view text, bool on_ec2, Params& facts) {
  std::vector<Fields> processors;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    const std::pair<std::string_view, std::string_view> field = absl::StrSplit(line, absl::MaxSplits(':', 1));
    const std::string_view name = absl::StripAsciiWhitespace(field.first);
    if (name == "processor") processors.emplace_back();
    if (!processors.empty()) processors.back().emplace(name, absl::StripAsciiWhitespace(field.second));
  }
  if (processors.empty()) return;

  std::set<std::pair<std::string_view, std::string_view>> cores;
  for (Fields& each : processors)
    cores.emplace(each["physical id"], each.contains("core id") ? each["core id"] : each["processor"]);
  facts["cores"] = std::to_string(cores.size());
  if (const std::string model = ModelOf(processors[0], on_ec2); !model.empty()) facts["cpu"] = model;

  const std::set<std::string_view> flags =
      absl::StrSplit(processors[0][processors[0].contains("flags") ? "flags" : "Features"], ' ');
  std::vector<std::string_view> units;
  std::ranges::copy_if(kVectorUnits, std::back_inserter(units),
                       [&](const char* unit) { return flags.contains(unit); });
  if (!units.empty()) facts["vector_units"] = fmt::to_string(fmt::join(units, " "));
}

}  // namespace regatta
