#include "agent/attempt/launch.h"

#include <absl/strings/numbers.h>
#include <pwd.h>
#include <unistd.h>

#include "agent/attempt/container.h"
#include "agent/attempt/upload_cache.h"
#include "agent/process/child.h"
#include "agent/runtimes/runtimes.h"
#include "agent/sampling/monitor.h"
#include "core/plan/command.h"
#include "core/plan/devices.h"
#include "core/plan/own_code.h"
#include "core/plan/ranks.h"
#include "core/plan/runtimes.h"
#include "core/plan/serving.h"
#include "core/plan/stopping.h"
#include "core/types/params.h"
#include "system/files.h"
#include "system/home.h"
#include "system/program.h"
#include "system/user.h"
#include "system/uuid.h"

namespace regatta {
namespace {

namespace fs = std::filesystem;

bool ChangesUser(const AttemptContext& context, const v1::Task& task) {
  return !context.settings.run_as.empty() && RunsOwnCode(task);
}

// Gaudi's libraries must be able to write their logs, and another user or a container's cannot use the usual
// folder.
bool NeedsGaudiLogFolder(const AttemptContext& context, const v1::Task& task) {
  return KindOf(task.device()) == "hpu" && (ChangesUser(context, task) || task.params().contains(kImage));
}

std::vector<std::string> RunnerArguments(const AttemptContext& context, const v1::Task& task,
                                         const fs::path& scratch, const ResourceLimits& resources) {
  const fs::path runner = RunnerOf(context.settings, RuntimeFor(context.agent, task)->name());
  // Another user cannot open the agent's cache, and so gets an empty one.
  const fs::path cache = (ChangesUser(context, task) ? scratch : context.settings.state) / "cache";
  std::vector<std::string> argv = {
      NeedsHost(task) ? HostOf(runner) : runner,
      "run",
      task.workload(),
      "device=" + KindOf(task.device()),
      fmt::format("--cpus={}", CpusForThreads(context.monitor.inventory().facts, resources.cpus)),
      "--cache=" + cache.string()};
  if (resources.memory > 0) argv.push_back(fmt::format("--memory={}", resources.memory));
  if (task.profile()) argv.emplace_back("--profile=yes");
  for (const auto& [name, value] : task.params()) {
    if (name != kRuntime) argv.push_back(fmt::format("{}={}", name, value));
  }
  const v1::Stopping& stopping = task.stopping();
  if (resources.turns) argv.push_back("--turns=" + Child::TurnsPath(scratch).string());
  if (resources.turns || stopping.has_duration())
    argv.push_back(
        fmt::format("--seconds={}", resources.turns.value_or(FromProto(stopping.duration())).count()));
  if (stopping.has_precision()) argv.push_back(fmt::format("--precision={}", stopping.precision()));
  if (stopping.has_until()) argv.push_back("--until=" + FormatTarget(stopping.until()));
  return argv;
}

// The server's command gets its own parameters here, so the load generator gets only those that it knows.
std::vector<std::string> LoadGeneratorArguments(const AgentSettings& settings, const v1::Task& task) {
  std::vector<std::string> argv = {SiblingProgram("regatta-loadgen")};
  const v1::Workload workload = ServingWorkload();
  for (const v1::Parameter& parameter : workload.parameters()) {
    if (task.params().contains(parameter.name()))
      argv.push_back(fmt::format("{}={}", parameter.name(), task.params().at(parameter.name())));
  }
  const v1::Stopping& stopping = task.stopping();
  if (stopping.has_duration())
    argv.push_back(fmt::format("--seconds={}", Seconds(FromProto(stopping.duration())).count()));
  if (stopping.has_precision()) argv.push_back(fmt::format("--precision={}", stopping.precision()));

  if (!MeasuresRunningServer(task)) {
    argv.emplace_back("--");
    std::ranges::move(FillArguments(task), std::back_inserter(argv));
  } else if (const EndpointRules::Key* key = settings.endpoints.KeyFor(HttpUrl(task.params().at(kUrl)))) {
    argv.push_back("--key-file=" + key->file.string());
  }
  return argv;
}

// torchrun takes its options from the PET_ variables, and other launchers use the rest.
void AddRendezvous(const v1::Task& task, std::map<std::string, std::string>& variables) {
  const v1::Rendezvous& rendezvous = task.rendezvous();
  for (const std::string prefix : {"", "PET_"}) {
    variables[prefix + "NNODES"] = std::to_string(Nodes(task));
    variables[prefix + "NODE_RANK"] = std::to_string(rendezvous.node());
    variables[prefix + "MASTER_ADDR"] = rendezvous.host();
    variables[prefix + "MASTER_PORT"] = std::to_string(rendezvous.port());
  }
}

}  // namespace

int CpusForThreads(const Params& facts, int usable_cpus) {
  int fast = 0;
  if (Lookup(facts, "os") != "macos" || !absl::SimpleAtoi(Lookup(facts, "performance_cores"), &fast) ||
      fast < 1)
    return usable_cpus;
  return std::min(fast, usable_cpus);
}

Invocation Launch(const AttemptContext& context, const v1::Task& task, const std::string& name,
                  const ResourceLimits& resources) {
  Invocation invocation{.variables = AssignedDevices(context.agent, task).Variables(),
                        .folder = context.settings.state / "scratch" / name,
                        .host_lock = context.host_lock};
  if (task.has_rendezvous()) AddRendezvous(task, invocation.variables);
  if (ChangesUser(context, task)) {
    const User user(context.settings.run_as);
    invocation.user = user.name;
    // That user cannot open the agent's folders.
    invocation.folder = fs::temp_directory_path() / ("regatta-" + RandomUuid());
    invocation.variables.insert({{"USER", user.name}, {"LOGNAME", user.name}, {"HOME", user.home}});
  } else if (EnvironmentVariable("USER").empty() && getpwuid(geteuid()) == nullptr) {
    invocation.variables.insert({{"USER", kUnnamedUser}, {"LOGNAME", kUnnamedUser}});
  }
  if (NeedsGaudiLogFolder(context, task))
    invocation.variables["HABANA_LOGS"] = invocation.folder / kGaudiLogs;
  if (UsesPyTorch(task.workload())) {
    // So that `mode=tuned` does not spend on trials the time that the run needs.
    invocation.variables["REGATTA_TIMEOUT"] = fmt::to_string(Seconds(Timeout(task.stopping())).count());
    invocation.argv = RunnerArguments(context, task, invocation.folder, resources);
    return invocation;
  }
  invocation.variables["PYTHONUNBUFFERED"] = "1";  // Python would otherwise buffer its progress.
  if (task.workload() == kServing) {
    invocation.argv = LoadGeneratorArguments(context.settings, task);
    invocation.takes_user_option = true;
    return invocation;
  }
  invocation.argv = FillArguments(task);
  const std::string image = Lookup(task.params(), kImage);
  return image.empty() ? invocation : InContainer(invocation, image, context, task);
}

void PrepareScratchFolder(const AttemptContext& context, const v1::Task& task, const fs::path& scratch) {
  if (!task.upload().empty()) UploadCache(context.settings).Unpack(task.upload(), scratch / "work");
  if (NeedsGaudiLogFolder(context, task)) fs::create_directory(scratch / kGaudiLogs);
  if (!ChangesUser(context, task)) return;
  const User user(context.settings.run_as);
  const auto give = [&](const fs::path& path) {
    if (lchown(path.c_str(), user.id, user.group) != 0) throw SystemError("give away " + path.string());
  };
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(scratch)) give(entry.path());
  give(scratch);
}

}  // namespace regatta
