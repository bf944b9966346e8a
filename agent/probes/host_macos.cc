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

// macOS compresses and evicts on demand, so what it calls free says little. It keeps about a quarter for
// itself.
std::int64_t FreeMemory() {
  std::int64_t bytes = 0;
  std::size_t size = sizeof bytes;
  sysctlbyname("hw.memsize", &bytes, &size, nullptr, 0);
  return bytes / 4 * 3;
}

std::int64_t OutOfMemoryKills() { return 0; }

}  // namespace regatta
