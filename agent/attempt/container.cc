#include "agent/attempt/container.h"

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/attempt/launch.h"
#include "agent/probes/support/kernel_files.h"
#include "agent/sampling/monitor.h"
#include "base/error.h"
#include "core/plan/devices.h"
#include "core/types/params.h"
#include "system/program.h"
#include "system/user.h"
#include "system/uuid.h"

namespace regatta {
namespace {

using Words = std::vector<std::string>;

std::string Engine(const AgentSettings& settings) {
  if (!settings.container_engine.empty()) return settings.container_engine;
  for (const char* name : {"docker", "podman"}) {
    if (!FindOnPath(name).empty()) return name;
  }
  throw Failed("neither docker nor podman is on the agent's PATH");
}

// `cards` is "all", or a list with commas.
Words NvidiaOptions(const std::string& cards, bool podman) {
  if (!podman) return {cards == "all" ? "--gpus=all" : fmt::format(R"(--gpus="device={}")", cards)};
  Words options;
  for (const std::string_view card : absl::StrSplit(cards, ','))
    options.push_back(fmt::format("--device=nvidia.com/gpu={}", card));
  return options;
}

// The engine's options that pass the task's devices through. It may rewrite the variables that name them.
Words DeviceOptions(const AttemptContext& context, const v1::Task& task, bool podman,
                    std::map<std::string, std::string>& variables) {
  const AssignedDevices assigned(context.agent, task);
  Words options;
  if (assigned.kind == "cuda" && assigned.has_amd_gpus) {
    options = {"--device=/dev/kfd", "--device=/dev/dri"};  // ROCR_VISIBLE_DEVICES narrows them.
    // The container's user must be in the group that owns them.
    if (struct stat file{}; stat((context.settings.system_root / "dev/kfd").c_str(), &file) == 0)
      options.push_back(podman ? "--group-add=keep-groups" : fmt::format("--group-add={}", file.st_gid));
  } else if (assigned.kind == "cuda") {
    // WSL2 passes all of its GPUs or none, and there only CUDA_VISIBLE_DEVICES narrows them.
    const bool all =
        assigned.devices.empty() || Lookup(context.monitor.inventory().facts, "virtualization") == "wsl2";
    options = NvidiaOptions(all ? "all" : variables.at("CUDA_VISIBLE_DEVICES"), podman);
  } else if (assigned.kind == "hpu") {
    variables["HABANA_VISIBLE_DEVICES"] = "all";  // HABANA_VISIBLE_MODULES narrows them.
    variables["HABANA_LOGS"] = fmt::format("/regatta/{}", kGaudiLogs);
    options = {"--runtime=habana", "--cap-add=sys_nice"};
  } else if (assigned.kind == "xla") {
    for (const char* folder : {"dev", "dev/vfio"}) {
      for (const std::filesystem::path& node : ListEntries(context.settings.system_root / folder)) {
        if (node.filename().string().starts_with("accel") || node.parent_path().filename() == "vfio")
          options.push_back(fmt::format("--device=/{}/{}", folder, node.filename().string()));
      }
    }
    options.emplace_back("--ulimit=memlock=-1");
  } else if (assigned.kind != "cpu") {
    throw Failed("a container cannot use a {} device", assigned.kind);
  }
  return options;
}

}  // namespace

Invocation InContainer(Invocation invocation, const std::string& image, const AttemptContext& context,
                       const v1::Task& task) {
  const std::string engine = Engine(context.settings);
  const bool podman = absl::StrContains(std::filesystem::path(engine).filename().string(), "podman");
  const std::string name = "regatta-" + RandomUuid();
  // --ipc=host shares the host's /dev/shm, because PyTorch's data loaders need more than a container's 64 MB.
  Words argv = {engine,
                "run",
                "--rm",
                "--init",
                "--name=" + name,
                "--ipc=host",
                fmt::format("--volume={}:/regatta", invocation.folder.string()),
                "--workdir=/regatta/work"};
  // The container needs the host's network when other nodes, or the TPU probe, connect to it.
  if (task.has_rendezvous() || KindOf(task.device()) == "xla") argv.emplace_back("--network=host");
  // Docker runs as root unless told otherwise, and would leave files that the agent cannot remove. Rootless
  // Podman already maps root to the agent's user.
  if (!invocation.user.empty()) {
    const User user(std::exchange(invocation.user, ""));
    argv.push_back(fmt::format("--user={}:{}", user.id, user.group));
  } else if (!podman) {
    argv.push_back(fmt::format("--user={}:{}", geteuid(), getegid()));
  }
  std::map<std::string, std::string> variables = std::exchange(invocation.variables, {});
  variables["REGATTA_EVENTS"] = "/regatta/events";
  variables["HOME"] = "/regatta/work";
  variables.insert({{"USER", kUnnamedUser}, {"LOGNAME", kUnnamedUser}});
  std::ranges::move(DeviceOptions(context, task, podman, variables), std::back_inserter(argv));
  for (const auto& [variable, value] : variables) argv.push_back(fmt::format("--env={}={}", variable, value));
  // The engine may run as root, so only secrets stay in its environment, from which it takes their values.
  for (const auto& [variable, value] : invocation.deferred)
    argv.push_back(task.command().variables().contains(variable) ? fmt::format("--env={}={}", variable, value)
                                                                 : "--env=" + variable);
  std::erase_if(invocation.deferred,
                [&](const auto& each) { return task.command().variables().contains(each.first); });
  argv.push_back(image);
  invocation.argv.insert(invocation.argv.begin(), argv.begin(), argv.end());
  invocation.finally = {engine, "rm", "--force", name};
  return invocation;
}

std::vector<std::string> PullCommand(const AgentSettings& settings, const std::string& image) {
  return {"sh", "-c", R"("$0" image inspect "$1" >/dev/null 2>&1 || exec "$0" pull "$1")", Engine(settings),
          image};
}

}  // namespace regatta
