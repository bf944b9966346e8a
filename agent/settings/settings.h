#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "agent/process/host_lock.h"
#include "rpc/endpoint.h"
#include "rpc/endpoint_rules.h"

namespace regatta {

struct AgentSettings {
  std::string server;  // Overrides the address in its token.
  std::string proxy;
  std::optional<Endpoint> token;    // From the environment.
  std::string name;                 // Empty means the host's.
  std::vector<std::string> labels;  // KEY=VALUE. They override the discovered ones.
  std::filesystem::path
      state;  // Holds `identity`, `credential`, `spool/`, `cache/`, `runtimes/`, `setups/` and `scratch/`.
  std::filesystem::path runner;
  HostLock host_lock;
  std::filesystem::path system_root = "/";  // Where the probes find /proc and /sys.
  std::vector<std::string> only_when;
  std::vector<std::string> allowed;  // Any of `commands`, `models` and `endpoints`.
  std::string run_as;                // The user for users' own code. Empty means the agent's.
  std::string container_engine;      // Empty means whichever of Docker and Podman is on PATH.
  EndpointRules endpoints;
  std::map<std::string, std::string> secrets;  // Their values, by name.
  std::string required_health;  // The worst verdict with which it takes work. Empty means no check.
  std::string health_file;
  bool ephemeral = false;
  std::optional<std::chrono::nanoseconds> longest_idle;
  std::string peer_address;  // Empty means the host's name.
};

}  // namespace regatta
