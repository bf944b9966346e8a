#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "agent/host_lock.h"

namespace regatta {

struct AgentSettings {
  std::string server;
  std::string name;                 // Empty means the host's.
  std::vector<std::string> labels;  // KEY=VALUE. They override the discovered ones.
  std::filesystem::path state;      // Holds `id`, `spool/`, `cache/`, `runtimes/` and `scratch/`.
  std::filesystem::path runner;
  HostLock host_lock;
  std::filesystem::path system_root = "/";  // Where the probes find /proc and /sys.
  std::vector<std::string> only_when;
  std::vector<std::string> allowed;  // `commands`, if it runs users' own programs.
};

}  // namespace regatta
