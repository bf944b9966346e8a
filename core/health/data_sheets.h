#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "regatta/v1/health.pb.h"

namespace regatta {

// A vendor's figures for one chip. Zero means that it has none, or that no source gives one.
struct DataSheet {
  const char* pattern;  // Matches the whole name that the driver gives.
  // Dense TFLOP/s, with sums in fp32.
  double fp32, tf32, fp16, bf16, fp8;
  double reached;  // The share of those peaks that a healthy part reaches at best.
  double memory_gb, memory_gb_per_s;
  int pcie_generation, fabric_links;
  double peer_gb_per_s;  // One way between any two cards. Zero unless every pair has the same link.
  double watts;
  bool has_ecc;
  const char* source;
};

// Null for a model that is not in the table, and for a MIG instance.
const DataSheet* FindDataSheet(std::string_view model);

// The accelerators that a cloud's instance type comes with. Absent for a type that is not in the table.
std::optional<v1::ExpectedHardware::Entry> HardwareOfInstance(const std::string& instance);

}  // namespace regatta
