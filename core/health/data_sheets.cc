#include "core/health/data_sheets.h"

#include <re2/re2.h>

#include <array>
#include <map>

namespace regatta {
namespace {

// Apart from the TPUs', the sheets were read as other projects quote them: Lightning's throughput.py, llm.c's
// mfu.h, DCGM's diag-skus.yaml and Stas Bekman's ml-engineering, which also measured the shares that are
// reached. Where it has none the share is 0.7, or 0.5 for a card that its power limit holds back.
// clang-format off
constexpr auto kDataSheets = std::to_array<DataSheet>({
  // name                               fp32   tf32   fp16    bf16    fp8   reached GB  GB/s  PCIe links peer W    ECC
  {"Tesla V100-SXM2-16GB",              15.7,  0,     125,    0,      0,    0.7,  16,  900,  3, 6,  0,   300, true,  "NVIDIA's V100 data sheet"},
  {"Tesla V100-SXM2-32GB",              15.7,  0,     125,    0,      0,    0.7,  32,  900,  3, 6,  0,   300, true,  "NVIDIA's V100 data sheet"},
  {"Tesla T4",                          8.1,   0,     65,     0,      0,    0.5,  16,  320,  3, 0,  0,   70,  true,  "NVIDIA's T4 data sheet"},
  {"NVIDIA A10G",                       35,    35,    70,     70,     0,    0.7,  24,  600,  4, 0,  0,   300, true,  "AWS's A10G data sheet"},
  {"NVIDIA L4",                         30.3,  60,    121,    121,    242,  0.5,  24,  300,  4, 0,  0,   72,  true,  "NVIDIA's L4 data sheet"},
  {"NVIDIA L40S",                       91.6,  183,   362,    362,    733,  0.5,  48,  864,  4, 0,  0,   350, true,  "NVIDIA's L40S data sheet"},
  {"(NVIDIA )?A100-SXM4-40GB",          19.5,  156,   312,    312,    0,    0.87, 40,  1555, 4, 12, 300, 400, true,  "NVIDIA's A100 data sheet"},
  {"(NVIDIA )?A100-SXM4?-80GB",         19.5,  156,   312,    312,    0,    0.87, 80,  2039, 4, 12, 300, 400, true,  "NVIDIA's A100 data sheet"},
  {"NVIDIA H100 PCIe",                  51.2,  378,   756,    756,    1513, 0.5,  80,  2000, 5, 0,  0,   350, true,  "NVIDIA's H100 data sheet"},
  {"NVIDIA H100 80GB HBM3",             66.9,  494.7, 989.4,  989.4,  1979, 0.8,  80,  3350, 5, 18, 450, 700, true,  "NVIDIA's H100 data sheet"},
  {"NVIDIA H200",                       66.9,  494.7, 989.4,  989.4,  1979, 0.8,  141, 4800, 5, 18, 450, 700, true,  "NVIDIA's H200 data sheet"},
  {"(NVIDIA )?GeForce RTX 3090",        35.6,  35.6,  71,     71,     0,    0.7,  24,  936,  4, 0,  0,   350, false, "NVIDIA's Ampere white paper"},
  {"NVIDIA GeForce RTX 4090",           82.6,  82.6,  165.2,  165.2,  330,  0.7,  24,  1008, 4, 0,  0,   450, false, "NVIDIA's Ada white paper"},
  {"AMD Instinct MI300X( OAM| VF)?",    163.4, 653.7, 1307.4, 1307.4, 0,    0.51, 192, 5300, 5, 0,  64,  750, true,  "AMD's MI300X data sheet"},
  {"HL-225H?",                          0,     0,     0,      432,    0,    0.97, 96,  2460, 0, 0,  0,   0,   true,  "Intel's Gaudi2 white paper"},
  // A process gets one of these chips' two cores, so they have half of the chip's figures.
  {"TPU v2",                            0,     0,     0,      22.5,   0,    0.7,  0,   0,    0, 0,  0,   0,   true,  "Google's TPU documentation"},
  {"TPU v3",                            0,     0,     0,      61.5,   0,    0.7,  0,   450,  0, 0,  0,   0,   true,  "Google's TPU documentation"},
  {"TPU v4",                            0,     0,     0,      275,    0,    0.7,  0,   1200, 0, 0,  0,   0,   true,  "Google's TPU documentation"},
  {"TPU v5e",                           0,     0,     0,      197,    0,    0.7,  0,   819,  0, 0,  0,   0,   true,  "Google's TPU documentation"},
  // Of the full GPU. The shares allow for the models with fewer cores.
  {"Apple M1",                          2.6,   0,     2.6,    0,      0,    0.6,  0,   0,    0, 0,  0,   0,   false, "Apple's figures"},
  {"Apple M1 Max",                      10.6,  0,     10.6,   0,      0,    0.5,  0,   400,  0, 0,  0,   0,   false, "Apple's figures"},
  {"Apple M2 Ultra",                    27.2,  0,     27.2,   0,      0,    0.5,  0,   800,  0, 0,  0,   0,   false, "Apple's figures"},
});
// clang-format on

}  // namespace

const DataSheet* FindDataSheet(std::string_view model) {
  for (const DataSheet& sheet : kDataSheets) {
    if (RE2::FullMatch(model, sheet.pattern)) return &sheet;
  }
  return nullptr;
}

std::optional<v1::ExpectedHardware::Entry> HardwareOfInstance(const std::string& instance) {
  static const std::map<std::string, std::pair<const char*, int>> kInstances = {
      {"p3.2xlarge", {"V100", 1}},         {"p3.8xlarge", {"V100", 4}},   {"p3.16xlarge", {"V100", 8}},
      {"p3dn.24xlarge", {"V100 32GB", 8}}, {"p4d.24xlarge", {"A100", 8}}, {"p4de.24xlarge", {"A100 80GB", 8}},
      {"p5.48xlarge", {"H100", 8}},        {"p5e.48xlarge", {"H200", 8}}, {"g5.xlarge", {"A10G", 1}},
      {"g5.12xlarge", {"A10G", 4}},        {"g5.48xlarge", {"A10G", 8}},  {"dl1.24xlarge", {"HL-205", 8}}};
  const auto found = kInstances.find(instance);
  if (found == kInstances.end()) return std::nullopt;
  v1::ExpectedHardware::Entry entry;
  entry.set_model(found->second.first);
  entry.set_count(found->second.second);
  return entry;
}

}  // namespace regatta
