#pragma once

#include <vector>

#include "agent/probes/support/nvml.h"
#include "regatta/v1/agent.pb.h"

namespace regatta {

// A MIG instance has its own memory and processes, and shares the rest with its board.
struct NvidiaGpu {
  v1::Device device;
  Nvml::Handle board;
  Nvml::Handle own;
  // Bytes that the driver keeps. NVML counts them as used, and nvidia-smi does not. Old drivers do not say.
  unsigned long long reserved;
};

struct NvidiaGpus {
  int status = Nvml::kSuccess;     // Of starting NVML.
  std::vector<NvidiaGpu> offered;  // Those that CUDA_VISIBLE_DEVICES allows.
  std::vector<int> unreachable;    // The status of each board that the driver counts and cannot open.
};

// The library must be loaded.
NvidiaGpus ListNvidiaGpus(Nvml& nvml);

}  // namespace regatta
