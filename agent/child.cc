#include "agent/child.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>

#include "system/files.h"
#include "system/program.h"

extern char** environ;  // NOLINT(readability-redundant-declaration): macOS declares it nowhere.

namespace regatta {
namespace {

constexpr int kTurnDescriptor = 3;

// The agent's own settings are none of the child's business.
std::vector<std::string> ChildEnvironment(const std::filesystem::path& events) {
  std::vector<std::string> variables = {"REGATTA_EVENTS=" + events.string()};
  for (char* const* each = environ; *each != nullptr; ++each) {
    if (!std::string_view(*each).starts_with("REGATTA_")) variables.emplace_back(*each);
  }
  return variables;
}

// posix_spawn, because fork is unsafe beside gRPC's threads.
pid_t Spawn(std::vector<std::string> argv, std::vector<std::string> environment,
            const std::filesystem::path& folder, std::initializer_list<std::pair<int, int>> descriptors) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const auto& [ours, theirs] : descriptors) {
    if (ours >= 0) posix_spawn_file_actions_adddup2(&actions, ours, theirs);
  }
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());

  // A group of its own keeps a terminal's Ctrl-C for the agent, which then hands the run back.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t all_signals;
  sigfillset(&all_signals);
  posix_spawnattr_setsigdefault(&attributes, &all_signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);

  pid_t pid = 0;
  const int error = posix_spawn(&pid, argv[0].c_str(), &actions, &attributes, ToArgv(argv).data(),
                                ToArgv(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
  if (error != 0) throw SystemError("start " + argv[0]);
  return pid;
}

// Passes on one buffer's worth. Returns would_block if there was nothing, and another error at the end.
boost::system::error_code Pass(boost::asio::posix::stream_descriptor& stream,
                               const std::function<void(std::string_view)>& sink) {
  std::array<char, 65536> buffer{};
  boost::system::error_code error;
  const std::size_t size = stream.read_some(boost::asio::buffer(buffer), error);
  if (size > 0) sink({buffer.data(), size});
  return error;
}

}  // namespace

Child::Child(boost::asio::io_context& io, std::vector<std::string> argv, std::filesystem::path scratch,
             Descriptor turn, Handlers handlers)
    : scratch_(std::move(scratch)), handlers_(std::move(handlers)), output_(io), events_(io), lifeline_(io) {
  std::filesystem::remove_all(scratch_);
  std::filesystem::create_directories(scratch_ / "work");

  // Holding the FIFO open for writing too means that it never ends while writers come and go.
  const std::filesystem::path fifo = scratch_ / "events";
  if (mkfifo(fifo.c_str(), 0600) != 0) throw SystemError("make " + fifo.string());
  events_.assign(Open(fifo, O_RDWR).Release());

  Pipe output = MakePipe();
  output_.assign(output.read.Release());

  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) throw SystemError("make a socket pair");
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  const Descriptor keepers_end(ends[1]);
  lifeline_.assign(ends[0]);

  argv.insert(argv.begin(), SiblingProgram("regatta-keeper"));
  keeper_ = Spawn(std::move(argv), ChildEnvironment(fifo), scratch_ / "work",
                  {{keepers_end.get(), STDIN_FILENO},
                   {output.write.get(), STDOUT_FILENO},
                   {output.write.get(), STDERR_FILENO},
                   {turn.get(), kTurnDescriptor}});

  output_.non_blocking(true);
  events_.non_blocking(true);
  Follow(output_, handlers_.on_output);
  Follow(events_, handlers_.on_events);
  lifeline_.async_wait(Stream::wait_read, [this](boost::system::error_code error) {
    if (!error) Finish();
  });
}

Child::~Child() {
  std::error_code ignored;
  std::filesystem::remove_all(scratch_, ignored);
}

void Child::Stop() { shutdown(lifeline_.native_handle(), SHUT_WR); }

void Child::Follow(Stream& stream, const Sink& sink) {
  stream.async_wait(Stream::wait_read, [&stream, &sink](boost::system::error_code error) {
    if (error) return;
    error = Pass(stream, sink);
    if (!error || error == boost::asio::error::would_block) Follow(stream, sink);
  });
}

void Child::Finish() {
  int status = 0;
  while (waitpid(keeper_, &status, 0) < 0 && errno == EINTR) {
  }
  // Take what the pipes hold, without waiting for an end that a process beyond our reach could put off for
  // ever.
  constexpr int kMostBuffersInAPipe = 32;
  for (int i = 0; i < kMostBuffersInAPipe && !Pass(output_, handlers_.on_output); ++i) {
  }
  for (int i = 0; i < kMostBuffersInAPipe && !Pass(events_, handlers_.on_events); ++i) {
  }
  output_.close();
  events_.close();
  handlers_.on_exit(status);
}

std::string DescribeExit(int wait_status) {
  if (!WIFSIGNALED(wait_status)) return fmt::format("exited with status {}", WEXITSTATUS(wait_status));
  return fmt::format("was killed by signal {} ({})", WTERMSIG(wait_status), strsignal(WTERMSIG(wait_status)));
}

}  // namespace regatta
