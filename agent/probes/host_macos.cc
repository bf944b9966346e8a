#include <sys/sysctl.h>

#include <array>
#include <thread>

#include "agent/probes/host.h"

namespace regatta {

Host ProbeHost() {
  std::array<char, 256> model{};
  std::size_t size = model.size() - 1;
  sysctlbyname("machdep.cpu.brand_string", model.data(), &size, nullptr, 0);
  return {.os = "macos",
          .cpu_model = model.data(),
          .schedulable_cpus = static_cast<int>(std::thread::hardware_concurrency())};
}

std::int64_t OutOfMemoryKills() { return 0; }

}  // namespace regatta
