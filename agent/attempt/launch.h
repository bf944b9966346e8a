#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "agent/attempt/activity.h"
#include "agent/process/supervised_process.h"
#include "base/durations.h"
#include "core/types/params.h"

namespace regatta {

// The USER of a process whose user id has no name, as in most containers. PyTorch's compiler fails without
// one.
inline constexpr const char* kUnnamedUser = "regatta";

// The folder for Gaudi's logs, within a run's scratch folder.
inline constexpr const char* kGaudiLogs = "habana_logs";

// How much of the machine a process may use.
struct ResourceLimits {
  int cpus = 1;
  std::int64_t memory = 0;       // In bytes. Zero if it is unknown.
  std::optional<Seconds> turns;  // For a runner that takes turns with another: about how long they go on.
};

// How many CPUs a runner spreads its threads over, unless its task says. On a Mac those are the performance
// cores, as in PyTorch, since each parallel operator waits for its slowest thread. `facts` are the host
// probe's.
int CpusForThreads(const Params& facts, int usable_cpus);

// Builds the command line and the environment of a task's process. `name` names its scratch folder, which
// must differ between the two sides of an A/B run.
Invocation Launch(const AttemptContext& context, const v1::Task& task, const std::string& name,
                  const ResourceLimits& resources);

// The same for its set-up step, which runs in the folder that the command will have.
Invocation LaunchSetup(const AttemptContext& context, const v1::Task& task);

// Where the result of a set-up step waits to become the command's working folder.
std::filesystem::path PreparedFolder(const AttemptContext& context, const v1::Task& task);

enum class WorkFiles : std::uint8_t { kUpload, kAfterSetup };

// Puts the task's files in the working folder, and makes the user who runs the task the owner of the scratch
// folder.
void PrepareScratchFolder(const AttemptContext& context, const v1::Task& task,
                          const std::filesystem::path& scratch, WorkFiles files);

}  // namespace regatta
