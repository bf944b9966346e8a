#include <libproc.h>
#include <mach/mach.h>
#include <mach/mach_time.h>
#include <sys/sysctl.h>

#include <array>
#include <ctime>
#include <thread>

#include "agent/probes/support/host.h"
#include "core/metrics/quantity.h"

namespace regatta {
namespace {

// Zero if the system has no such number. A narrower one fills the low bytes.
std::int64_t SystemNumber(const char* name) {
  std::int64_t number = 0;
  std::size_t size = sizeof number;
  sysctlbyname(name, &number, &size, nullptr, 0);
  return number;
}

Seconds ReadClock(clockid_t clock) { return std::chrono::nanoseconds(clock_gettime_nsec_np(clock)); }

}  // namespace

Instant Now() { return {.awake = ReadClock(CLOCK_UPTIME_RAW), .elapsed = ReadClock(CLOCK_MONOTONIC_RAW)}; }

void DescribeHost(const std::filesystem::path& /*root*/, Params& facts) {
  facts["os"] = "macos";
  std::array<char, 256> model{};
  std::size_t size = model.size() - 1;
  if (sysctlbyname("machdep.cpu.brand_string", model.data(), &size, nullptr, 0) == 0)
    facts["cpu"] = model.data();
  facts["cores"] = std::to_string(SystemNumber("hw.physicalcpu"));
  facts["memory"] = FormatQuantity(static_cast<double>(SystemNumber("hw.memsize")), "bytes");
  if (SystemNumber("hw.nperflevels") > 1) {
    facts["performance_cores"] = std::to_string(SystemNumber("hw.perflevel0.physicalcpu"));
    facts["efficiency_cores"] = std::to_string(SystemNumber("hw.perflevel1.physicalcpu"));
  }
  for (const auto& [key, unit] : {std::pair("hw.optional.neon", "asimd"),
                                  {"hw.optional.arm.FEAT_BF16", "bf16"},
                                  {"hw.optional.arm.FEAT_I8MM", "i8mm"},
                                  {"hw.optional.arm.FEAT_SME", "sme"}}) {
    if (SystemNumber(key) == 0) continue;
    std::string& units = facts["vector_units"];
    units += (units.empty() ? "" : " ") + std::string(unit);
  }
}

int SchedulableCpus() { return static_cast<int>(std::thread::hardware_concurrency()); }

// macOS compresses and evicts memory on demand, so its figure for free memory is misleading. This assumes
// that it needs a quarter for itself.
std::int64_t FreeMemory() { return SystemNumber("hw.memsize") / 4 * 3; }

std::int64_t OutOfMemoryKills() { return 0; }

std::map<int, CpuTimes> ReadCpuTimes(const std::filesystem::path& /*root*/) {
  static const mach_port_t kHost = mach_host_self();
  natural_t count = 0;
  processor_info_array_t info = nullptr;
  mach_msg_type_number_t size = 0;
  if (host_processor_info(kHost, PROCESSOR_CPU_LOAD_INFO, &count, &info, &size) != KERN_SUCCESS) return {};
  std::map<int, CpuTimes> cores;
  for (natural_t core = 0; core < count; ++core) {
    const auto& ticks = reinterpret_cast<processor_cpu_load_info_t>(info)[core].cpu_ticks;
    const auto time = [&](int state) { return Seconds(ticks[state] / 100.0); };
    const Seconds busy = time(CPU_STATE_USER) + time(CPU_STATE_SYSTEM) + time(CPU_STATE_NICE);
    cores[static_cast<int>(core)] = {.busy = busy, .total = busy + time(CPU_STATE_IDLE)};
  }
  vm_deallocate(mach_task_self(), reinterpret_cast<vm_address_t>(info), size * sizeof(integer_t));
  return cores;
}

std::vector<pid_t> ChildrenOf(pid_t parent) {
  std::vector<pid_t> children(4096);
  const int bytes = proc_listpids(PROC_PPID_ONLY, parent, children.data(),
                                  static_cast<int>(children.size() * sizeof(pid_t)));
  children.resize(bytes > 0 ? bytes / sizeof(pid_t) : 0);
  std::erase(children, 0);
  return children;
}

std::optional<ProcessUse> ReadProcessUse(pid_t pid) {
  rusage_info_v2 use{};
  if (proc_pid_rusage(pid, RUSAGE_INFO_V2, reinterpret_cast<rusage_info_t*>(&use)) != 0) return std::nullopt;
  // These times are in the units of mach_absolute_time, which on Apple's chips are not nanoseconds.
  mach_timebase_info_data_t unit{};
  mach_timebase_info(&unit);
  const auto ticks = static_cast<double>(use.ri_user_time + use.ri_system_time + use.ri_child_user_time +
                                         use.ri_child_system_time);
  return ProcessUse{.cpu = Seconds(ticks * unit.numer / unit.denom / 1e9),
                    .resident_bytes = static_cast<double>(use.ri_phys_footprint)};
}

}  // namespace regatta
