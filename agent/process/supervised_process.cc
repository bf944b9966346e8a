#include "agent/process/supervised_process.h"

#include <fcntl.h>
#include <re2/re2.h>
#include <spawn.h>
#include <sys/socket.h>

#include <array>
#include <csignal>

#include "system/deferred_variables.h"
#include "system/files.h"
#include "system/program.h"

extern char** environ;  // NOLINT(readability-redundant-declaration): macOS declares it nowhere.

namespace regatta {
namespace {

constexpr int kHostLockDescriptor = 3;

// Whether a variable is passed to a process of another user. Those that devices and compilers need are,
// except any that name the agent's folders or may hold a password.
bool IsForAnotherUser(const std::string& name) {
  static const RE2 kNeeded(
      "PATH|LD_LIBRARY_PATH|LANG|LC_.*|TZ|(GLOO|NCCL)_SOCKET_IFNAME|PYTORCH_ENABLE_MPS_FALLBACK|"
      "PJRT_DEVICE|TPU_.*|"
      "PT_HPU_.*|GC_KERNEL_PATH|HABANA_(SCAL_BIN|PLUGINS_LIB)_PATH|DATA_LOADER_AEON_LIB_PATH|RDMA_CORE_(ROOT|"
      "LIB)|"
      "CC|CXX|CUDA_(HOME|PATH)|TORCHINDUCTOR_.*|TRITON_.*");
  static const RE2 kPrivate("TPU_LOG_DIR|TRITON_HOME|.*_(CACHE|DUMP)_DIR|.*_REDIS_.*");
  return RE2::FullMatch(name, kNeeded) && !RE2::FullMatch(name, kPrivate);
}

std::vector<std::string> Environment(const Invocation& invocation) {
  const auto& own = invocation.variables;
  std::vector<std::string> variables;
  for (char* const* each = environ; *each != nullptr; ++each) {
    const std::string variable = *each;
    const std::string name = variable.substr(0, variable.find('='));
    // The agent's own HLS_MODULE_ID would put every rank on one Gaudi card.
    if (!name.starts_with("REGATTA_") && name != "HLS_MODULE_ID" && !own.contains(name) &&
        !invocation.secrets.contains(name) && (invocation.user.empty() || IsForAnotherUser(name)))
      variables.push_back(variable);
  }
  for (const auto& [name, value] : own) variables.push_back(fmt::format("{}={}", name, value));
  for (const auto& [name, value] : invocation.deferred)
    variables.push_back(fmt::format("{}{}={}", kDeferredPrefix, name, value));
  return variables;
}

// posix_spawn, because fork is unsafe beside gRPC's threads.
pid_t Spawn(Invocation invocation, std::initializer_list<std::pair<int, int>> descriptors) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const auto& [ours, theirs] : descriptors) {
    if (ours >= 0) posix_spawn_file_actions_adddup2(&actions, ours, theirs);
  }
  posix_spawn_file_actions_addchdir_np(&actions, invocation.folder.c_str());

  // In its own process group, the child does not get a terminal's Ctrl-C. The agent does, and hands the run
  // back.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t all_signals;
  sigfillset(&all_signals);
  posix_spawnattr_setsigdefault(&attributes, &all_signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);

  pid_t pid = 0;
  std::vector<std::string> environment = Environment(invocation);
  const int error = posix_spawn(&pid, invocation.argv[0].c_str(), &actions, &attributes,
                                ToArgv(invocation.argv).data(), ToArgv(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
  if (error != 0) throw SystemError("start " + invocation.argv[0]);
  return pid;
}

}  // namespace

SupervisedProcess StartSupervised(Invocation invocation) {
  Pipe output = MakePipe();
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) throw SystemError("make a socket pair");
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  SupervisedProcess supervised{.output = std::move(output.read), .control = Descriptor(ends[0])};
  const Descriptor keepers_end(ends[1]);

  const int host_lock = invocation.host_lock;
  std::vector<std::string> keeper = {SiblingProgram("regatta-keeper")};
  if (!invocation.user.empty()) {
    std::vector<std::string>& changer = invocation.takes_user_option ? invocation.argv : keeper;
    changer.insert(changer.begin() + 1, "--user=" + invocation.user);
  }
  if (!invocation.takes_user_option) keeper.emplace_back("--set-variables");
  for (const std::string& word : invocation.finally) keeper.push_back("--finally=" + word);
  keeper.emplace_back("--");
  invocation.argv.insert(invocation.argv.begin(), keeper.begin(), keeper.end());
  supervised.keeper = Spawn(std::move(invocation), {{keepers_end.get(), STDIN_FILENO},
                                                    {output.write.get(), STDOUT_FILENO},
                                                    {output.write.get(), STDERR_FILENO},
                                                    {host_lock, kHostLockDescriptor}});
  return supervised;
}

}  // namespace regatta
