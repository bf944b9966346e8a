// Stands in for libnvidia-ml.so.1. It answers from the file that NVML_STAND_IN names, which is CSV as
// `nvidia-smi --query-gpu` prints it, and is read afresh for each call. A word such as [N/A] becomes its
// error. More columns may be there: `energy.rate` in watts, `process.memory` in bytes, `mig.instances`,
// `handle`, `pcie.replays`, `nvlink.up`, `nvlink.errors`, and `xid`, whose every change is an event.
// Without a column `power.draw.instant`, that field is `power.draw`.

#include "agent/probes/support/nvml.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <span>
#include <sstream>
#include <utility>

#include "base/standard/delimited.h"

namespace {

using regatta::Nvml;

// A handle is a place in this array: a board's row, or that plus kBoards for each MIG instance on.
constexpr std::ptrdiff_t kBoards = 32;
std::array<char, 8 * kBoards> handles;

std::map<void*, unsigned long long> last_xids;

std::ptrdiff_t InstanceOf(void* handle) { return (static_cast<char*>(handle) - handles.data()) / kBoards; }

std::vector<regatta::DelimitedRow> Rows() {
  const char* path = std::getenv("NVML_STAND_IN");
  std::ostringstream text;
  text << std::ifstream(path != nullptr ? path : "").rdbuf();
  return regatta::SplitRows(text.str(), ',');
}

std::string Cell(void* handle, const std::string& column, const std::string& otherwise = "[N/A]") {
  const auto rows = Rows();
  const auto& names = rows.at(0).fields;
  const auto found = std::ranges::find(
      names, column, [](const std::string& name) { return name.substr(0, name.find(" [")); });
  const auto row = 1 + ((static_cast<char*>(handle) - handles.data()) % kBoards);
  return found == names.end() ? otherwise : rows.at(row).fields.at(found - names.begin());
}

template <typename Number>
int Answer(void* handle, const std::string& column, double scale, Number* number) {
  const std::string cell = Cell(handle, column);
  if (cell == "[Insufficient Permissions]") return Nvml::kNoPermission;
  if (cell == "[GPU is lost]") return Nvml::kLostGpu;
  if (cell.starts_with('[')) return Nvml::kNotSupported;
  // A double cannot hold the marker of an unknown value.
  *number = static_cast<Number>(scale == 1
                                    ? std::stoull(cell, nullptr, 0)
                                    : static_cast<unsigned long long>(std::llround(std::stod(cell) * scale)));
  return Nvml::kSuccess;
}

int Copy(const std::string& text, char* buffer, unsigned size) {
  std::snprintf(buffer, size, "%s", text.c_str());
  return Nvml::kSuccess;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.
extern "C" {

int nvmlInit_v2() { return Rows().empty() ? Nvml::kNoDriver : Nvml::kSuccess; }

int nvmlSystemGetDriverVersion(char* buffer, unsigned size) { return Copy("550.54", buffer, size); }

int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = Rows().size() - 1;
  return Nvml::kSuccess;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void** handle) {
  *handle = &handles.at(index);
  return Cell(*handle, "handle") == "[GPU is lost]" ? Nvml::kLostGpu : Nvml::kSuccess;
}

int nvmlDeviceGetName(void* handle, char* buffer, unsigned size) {
  return Copy(Cell(handle, "name"), buffer, size);
}

int nvmlDeviceGetUUID(void* handle, char* buffer, unsigned size) {
  return Copy(InstanceOf(handle) > 0 ? "MIG-" + std::to_string(InstanceOf(handle)) : Cell(handle, "uuid"),
              buffer, size);
}

int nvmlDeviceGetMigMode(void* handle, unsigned* current, unsigned* pending) {
  *current = *pending = Cell(handle, "mig.instances").starts_with('[') ? 0 : 1;
  return Nvml::kSuccess;
}

int nvmlDeviceGetMaxMigDeviceCount(void* /*handle*/, unsigned* count) {
  *count = 7;
  return Nvml::kSuccess;
}

int nvmlDeviceGetMigDeviceHandleByIndex(void* handle, unsigned index, void** instance) {
  *instance = static_cast<char*>(handle) + ((index + 1) * kBoards);
  return index < std::stoul(Cell(handle, "mig.instances")) ? Nvml::kSuccess : Nvml::kNotFound;
}

int nvmlDeviceGetMemoryInfo(void* handle, Nvml::Memory* memory) {
  Answer(handle, "memory.total", 1 << 20, &memory->total);
  unsigned long long reserved = 0;
  Answer(handle, "memory.reserved", 1 << 20, &reserved);
  const int status = Answer(handle, "memory.used", 1 << 20, &memory->used);
  memory->used += reserved;
  return status;
}

int nvmlDeviceGetMemoryInfo_v2(void* handle, Nvml::MemoryV2* memory) {
  return Answer(handle, "memory.reserved", 1 << 20, &memory->reserved);
}

int nvmlDeviceGetUtilizationRates(void* handle, Nvml::Utilization* rates) {
  return Answer(handle, "utilization.gpu", 1, &rates->gpu);
}

int nvmlDeviceGetPowerUsage(void* handle, unsigned* milliwatts) {
  return Answer(handle, "power.draw", 1000, milliwatts);
}

int nvmlDeviceGetFieldValues(void* handle, int count, Nvml::Field* fields) {
  const char* column = Cell(handle, "power.draw.instant", "").empty() ? "power.draw" : "power.draw.instant";
  for (Nvml::Field& field : std::span(fields, count)) {
    field.type = Nvml::Field::kUnsignedType;
    field.status = field.id == Nvml::Field::kInstantPower ? Answer(handle, column, 1000, &field.value)
                                                          : Nvml::kNotSupported;
  }
  return Nvml::kSuccess;
}

int nvmlDeviceGetTotalEnergyConsumption(void* handle, unsigned long long* millijoules) {
  const std::chrono::duration<double, std::milli> now = std::chrono::steady_clock::now().time_since_epoch();
  return Answer(handle, "energy.rate", now.count(), millijoules);
}

int nvmlDeviceGetTemperature(void* handle, int /*sensor*/, unsigned* degrees) {
  return Answer(handle, "temperature.gpu", 1, degrees);
}

int nvmlDeviceGetClockInfo(void* handle, int /*domain*/, unsigned* megahertz) {
  return Answer(handle, "clocks.sm", 1, megahertz);
}

// Under its older name only, as in the drivers of the studies' time.
int nvmlDeviceGetCurrentClocksThrottleReasons(void* handle, unsigned long long* bits) {
  return Answer(handle, "clocks_event_reasons.active", 1, bits);
}

int nvmlDeviceGetComputeRunningProcesses_v3(void* handle, unsigned* count, Nvml::Process* processes) {
  *count = Answer(handle, "process.memory", 1, &processes->memory) == Nvml::kSuccess ? 1 : 0;
  return Nvml::kSuccess;
}

int nvmlDeviceGetTotalEccErrors(void* handle, int type, int /*counter*/, unsigned long long* count) {
  return Answer(handle,
                type == Nvml::kCorrected ? "ecc.errors.corrected.volatile.total"
                                         : "ecc.errors.uncorrected.volatile.total",
                1, count);
}

int nvmlDeviceGetRemappedRows(void* handle, unsigned* corrected, unsigned* uncorrected, unsigned* pending,
                              unsigned* failed) {
  Answer(handle, "remapped_rows.correctable", 1, corrected);
  Answer(handle, "remapped_rows.pending", 1, pending);
  Answer(handle, "remapped_rows.failure", 1, failed);
  return Answer(handle, "remapped_rows.uncorrectable", 1, uncorrected);
}

int nvmlDeviceGetPcieReplayCounter(void* handle, unsigned* count) {
  return Answer(handle, "pcie.replays", 1, count);
}

int nvmlDeviceGetCurrPcieLinkWidth(void* handle, unsigned* lanes) {
  return Answer(handle, "pcie.link.width.current", 1, lanes);
}

int nvmlDeviceGetCurrPcieLinkGeneration(void* handle, unsigned* generation) {
  return Answer(handle, "pcie.link.gen.current", 1, generation);
}

int nvmlDeviceGetEnforcedPowerLimit(void* handle, unsigned* milliwatts) {
  return Answer(handle, "enforced.power.limit", 1000, milliwatts);
}

int nvmlDeviceGetPowerManagementDefaultLimit(void* handle, unsigned* milliwatts) {
  return Answer(handle, "power.default_limit", 1000, milliwatts);
}

int nvmlDeviceGetNvLinkState(void* handle, unsigned link, int* is_up) {
  unsigned links = 0;
  const int status = Answer(handle, "nvlink.up", 1, &links);
  *is_up = link < links ? 1 : 0;
  return link < 12 ? status : Nvml::kNotSupported;
}

int nvmlDeviceGetNvLinkErrorCounter(void* handle, unsigned link, int counter, unsigned long long* count) {
  return link == 0 && counter == 0 ? Answer(handle, "nvlink.errors", 1, count) : Nvml::kNotSupported;
}

int nvmlEventSetCreate(void** set) {
  *set = &last_xids;
  return Nvml::kSuccess;
}

int nvmlDeviceRegisterEvents(void* handle, unsigned long long /*types*/, void* /*set*/) {
  unsigned long long xid = 0;
  const int status = Answer(handle, "xid", 1, &xid);
  if (status == Nvml::kSuccess) last_xids[handle] = xid;
  return status;
}

int nvmlEventSetWait_v2(void* /*set*/, Nvml::Event* event, unsigned /*milliseconds*/) {
  constexpr int kTimedOut = 10;
  for (auto& [handle, last] : last_xids) {
    event->device = handle;
    if (Answer(handle, "xid", 1, &event->data) == Nvml::kSuccess &&
        std::exchange(last, event->data) != event->data)
      return Nvml::kSuccess;
  }
  return kTimedOut;
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)
