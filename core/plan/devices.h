#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "regatta/v1/agent.pb.h"
#include "regatta/v1/run.pb.h"

namespace regatta {

// `cuda`, for both `cuda` and `cuda:3`.
std::string KindOf(std::string_view device);

// What names a whole machine among an agent's drained devices.
inline constexpr const char* kHost = "host";

// A device's vendor.
inline constexpr const char* kAmd = "amd";

// The accelerators that a task is given.
struct AssignedDevices {
  // The card that it names, or else the first of its kind, and as many after that as its parameter `devices`
  // asks. A health check gets all of its kind. It passes over drained ones. There are none for a CPU, nor
  // where no probe found any.
  AssignedDevices(const v1::Agent& agent, const v1::Task& task);

  std::vector<std::string> Names() const;

  // The vendors' variables that let a child see these and no others.
  std::map<std::string, std::string> Variables() const;

  std::string kind;
  std::vector<v1::Device> devices;
  int wanted = 1;
  bool has_amd_gpus = false;
  std::string drained;                  // Set if the task lacks a device because this one is drained.
  std::map<std::string, int> on_agent;  // How many accelerators there are of each kind.
};

}  // namespace regatta
