#pragma once

#include <filesystem>
#include <vector>

#include "regatta/v1/agent.pb.h"

namespace regatta {

struct AmdGpu {
  v1::Device device;
  std::filesystem::path folder;   // Of its PCI device, in /sys.
  std::filesystem::path sensors;  // Its hwmon folder.
};

// The GPUs that ROCm would use, in its order and after its variables. A processor's own small GPU is left
// out.
std::vector<AmdGpu> ListAmdGpus(const std::filesystem::path& root);

}  // namespace regatta
