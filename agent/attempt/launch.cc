#include "agent/attempt/launch.h"

#include <absl/strings/numbers.h>
#include <pwd.h>
#include <unistd.h>

#include "agent/attempt/container.h"
#include "agent/attempt/setup_cache.h"
#include "agent/attempt/upload_cache.h"
#include "agent/process/child.h"
#include "agent/runtimes/runtimes.h"
#include "agent/sampling/monitor.h"
#include "base/digest.h"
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
  if (!task.health().part().empty()) argv.push_back("--part=" + task.health().part());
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

fs::path ScratchFolder(const AttemptContext& context, const v1::Task& task, const std::string& name) {
  if (!ChangesUser(context, task)) return context.settings.state / "scratch" / name;
  // The other user cannot open the agent's folders. What a set-up step makes, such as a Python environment,
  // may hold its own path, so then the path is the same each time.
  const std::string unique =
      task.command().setup().empty()
          ? RandomUuid()
          : Sha256(context.agent.id() + SetupKey(context.settings, task)).substr(0, 32);
  return fs::temp_directory_path() / ("regatta-" + unique);
}

// The folder, the user and the environment that a task's process shares with its set-up step.
Invocation WithoutProgram(const AttemptContext& context, const v1::Task& task, const std::string& name,
                          std::map<std::string, std::string> users_variables) {
  Invocation invocation{.variables = AssignedDevices(context.agent, task).Variables(),
                        .deferred = std::move(users_variables),
                        .folder = ScratchFolder(context, task, name),
                        .host_lock = context.host_lock};
  if (task.has_command()) invocation.secrets = context.settings.secrets;
  for (const std::string& secret : task.command().secrets())
    invocation.deferred[secret] = context.settings.secrets.at(secret);
  if (task.has_rendezvous()) AddRendezvous(task, invocation.variables);
  if (ChangesUser(context, task)) {
    const User user(context.settings.run_as);
    invocation.user = user.name;
    // Everybody's commands run as this user, so what a set-up step installs in a home must not be shared.
    const std::string home =
        task.command().setup().empty() ? user.home : (invocation.folder / "work").string();
    invocation.variables.insert({{"USER", user.name}, {"LOGNAME", user.name}, {"HOME", home}});
  } else if (EnvironmentVariable("USER").empty() && getpwuid(geteuid()) == nullptr) {
    invocation.variables.insert({{"USER", kUnnamedUser}, {"LOGNAME", kUnnamedUser}});
  }
  if (NeedsGaudiLogFolder(context, task))
    invocation.variables["HABANA_LOGS"] = invocation.folder / kGaudiLogs;
  // Python would otherwise buffer its progress.
  if (!UsesPyTorch(task.workload())) invocation.variables["PYTHONUNBUFFERED"] = "1";
  return invocation;
}

}  // namespace

int CpusForThreads(const Params& facts, int usable_cpus) {
  int fast = 0;
  if (Lookup(facts, "os") != "macos" || !absl::SimpleAtoi(Lookup(facts, "performance_cores"), &fast) ||
      fast < 1)
    return usable_cpus;
  return std::min(fast, usable_cpus);
}

std::filesystem::path PreparedFolder(const AttemptContext& context, const v1::Task& task) {
  return ScratchFolder(context, task, "run").concat("-prepared");
}

Invocation LaunchSetup(const AttemptContext& context, const v1::Task& task) {
  Invocation invocation = WithoutProgram(context, task, "run", SetupVariables(task));
  invocation.argv = {"sh", "-ec", FillPlaceholders(task, task.command().setup())};
  const std::string image = Lookup(task.params(), kImage);
  return image.empty() || task.workload() == kServing ? invocation
                                                      : InContainer(invocation, image, context, task);
}

Invocation Launch(const AttemptContext& context, const v1::Task& task, const std::string& name,
                  const ResourceLimits& resources) {
  Invocation invocation = WithoutProgram(context, task, name, FillVariables(task));
  if (UsesPyTorch(task.workload())) {
    // So that `mode=tuned` does not spend on trials the time that the run needs.
    invocation.variables["REGATTA_TIMEOUT"] = fmt::to_string(Seconds(Timeout(task.stopping())).count());
    invocation.argv = RunnerArguments(context, task, invocation.folder, resources);
    return invocation;
  }
  if (task.workload() == kServing) {
    invocation.argv = LoadGeneratorArguments(context.settings, task);
    invocation.takes_user_option = true;
    return invocation;
  }
  invocation.argv = FillArguments(task);
  const std::string image = Lookup(task.params(), kImage);
  return image.empty() ? invocation : InContainer(invocation, image, context, task);
}

void PrepareScratchFolder(const AttemptContext& context, const v1::Task& task, const fs::path& scratch,
                          WorkFiles files) {
  if (files == WorkFiles::kAfterSetup) {
    fs::rename(PreparedFolder(context, task), scratch / "work");
  } else if (!task.upload().empty()) {
    UploadCache(context.settings).Unpack(task.upload(), scratch / "work");
  }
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
