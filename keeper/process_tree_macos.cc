#include <libproc.h>
#include <unistd.h>

#include <cstdint>
#include <map>

#include "keeper/process_tree.h"

// macOS has no subreapers, so a process that detaches and is orphaned between two polls escapes.
namespace regatta {
namespace {

// The start time of each descendant seen so far, which tells it from a later process with the same id.
std::map<pid_t, std::uint64_t>& Known() {
  static std::map<pid_t, std::uint64_t> known;
  return known;
}

std::map<pid_t, proc_bsdinfo> AllProcesses() {
  constexpr int kRoomForNew = 256;
  std::vector<pid_t> pids(proc_listallpids(nullptr, 0) + kRoomForNew);
  proc_listallpids(pids.data(), static_cast<int>(pids.size() * sizeof(pid_t)));
  std::map<pid_t, proc_bsdinfo> processes;
  for (const pid_t pid : pids) {
    proc_bsdinfo info{};
    if (pid > 0 && proc_pidinfo(pid, PROC_PIDTBSDINFO, 0, &info, sizeof info) > 0) processes[pid] = info;
  }
  return processes;
}

std::uint64_t StartTime(const proc_bsdinfo& info) {
  return (info.pbi_start_tvsec * 1'000'000) + info.pbi_start_tvusec;
}

}  // namespace

void AdoptOrphans() {}

void DieWithParent() {}

void WatchDescendants() {
  const std::map<pid_t, proc_bsdinfo> processes = AllProcesses();
  std::map<pid_t, std::uint64_t>& known = Known();
  std::erase_if(known, [&](const auto& entry) {
    return !processes.contains(entry.first) || StartTime(processes.at(entry.first)) != entry.second;
  });
  for (bool grew = true; grew;) {
    grew = false;
    for (const auto& [pid, info] : processes) {
      const auto parent = static_cast<pid_t>(info.pbi_ppid);
      if (parent == getpid() || known.contains(parent)) grew |= known.emplace(pid, StartTime(info)).second;
    }
  }
}

std::vector<pid_t> Descendants() {
  WatchDescendants();
  std::vector<pid_t> pids;
  for (const auto& entry : Known()) pids.push_back(entry.first);
  return pids;
}

}  // namespace regatta
