#pragma once

#include <string_view>

namespace regatta {

// The workload that runs a user's own program. A task of it also has a parameter of this name, which holds
// the command line, so that different commands are different points.
inline constexpr const char* kCommand = "command";

// Its parameter that names a container image.
inline constexpr const char* kImage = "image";
// The runner's workload that loads a user's model, and so runs a user's code too.
inline constexpr const char* kModel = "model";

// The runner's workload that checks a machine's health. One run of it has all of the machine's accelerators.
inline constexpr const char* kHealth = "health";

// The workload that sends requests to a language model's server. regatta-loadgen runs it.
inline constexpr const char* kServing = "llm-serve";

// Its parameter that names a server which is already running.
inline constexpr const char* kUrl = "url";

// The parameter that holds the latency limits of --within, in every workload that takes a load.
inline constexpr const char* kWithin = "within";

// The value of their `rate` that searches for the highest.
inline constexpr const char* kHighestRate = "max";

// Whether the runner runs the workload, in one of an agent's builds of PyTorch.
inline bool UsesPyTorch(std::string_view workload) { return workload != kCommand && workload != kServing; }

// The value of --allow without which an agent lacks the workload. Empty if it needs none.
inline std::string_view AllowedAs(std::string_view workload) {
  if (workload == kCommand) return "commands";
  if (workload == kModel) return "models";
  return workload == kServing ? "endpoints" : "";
}

}  // namespace regatta
