#include "agent/process/child.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <array>
#include <charconv>
#include <cstring>
#include <tuple>

#include "agent/process/folder_removal.h"
#include "system/files.h"

namespace regatta {
namespace {

constexpr int kMostBuffersInAPipe = 32;

// Opened for writing too, so that reading does not reach the end of the file when a writer closes it.
Descriptor MakeFifo(const std::filesystem::path& path) {
  if (mkfifo(path.c_str(), 0600) != 0) throw SystemError("make " + path.string());
  return Open(path, O_RDWR);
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

Child::Child(boost::asio::io_context& io, Invocation invocation, Handlers handlers,
             const std::function<void(const std::filesystem::path&)>& prepare_folder)
    : scratch_(invocation.folder),
      handlers_(std::move(handlers)),
      output_mask_(invocation.secrets),
      events_mask_(invocation.secrets),
      output_(io),
      events_(io),
      control_(io) {
  DiscardFolder(scratch_);
  absl::Cleanup discard_unless_started = [this] { DiscardFolder(scratch_); };
  std::filesystem::create_directories(scratch_.parent_path());
  // It fails if the name exists, since in a shared temporary folder somebody else may have put a link there.
  if (mkdir(scratch_.c_str(), 0700) != 0) throw SystemError("make " + scratch_.string());
  invocation.folder /= "work";
  std::filesystem::create_directory(invocation.folder);
  events_.assign(MakeFifo(scratch_ / "events").Release());
  turns_ = MakeFifo(TurnsPath(scratch_));
  invocation.variables["REGATTA_EVENTS"] = scratch_ / "events";
  if (prepare_folder) prepare_folder(scratch_);

  SupervisedProcess supervised = StartSupervised(std::move(invocation));
  std::move(discard_unless_started).Cancel();
  keeper_ = supervised.keeper;
  output_.assign(supervised.output.Release());
  control_.assign(supervised.control.Release());
#ifdef F_SETPIPE_SZ
  // So that a burst of output has room while the agent is busy.
  fcntl(output_.native_handle(), F_SETPIPE_SZ, 1 << 20);
#endif
  output_.non_blocking(true);
  events_.non_blocking(true);
  Follow(output_, take_output_);
  Follow(events_, take_events_);
  control_.async_wait(Stream::wait_read, [this](boost::system::error_code error) {
    if (!error) Finish();
  });
}

Child::~Child() { DiscardFolder(scratch_); }

void Child::Stop() { shutdown(control_.native_handle(), SHUT_WR); }

void Child::Pause() { send(control_.native_handle(), "p", 1, MSG_NOSIGNAL); }

void Child::Resume() { send(control_.native_handle(), "r", 1, MSG_NOSIGNAL); }

void Child::Signal(bool another_turn) { WriteAll(turns_, another_turn ? "t" : "."); }

void Child::Follow(Stream& stream, const Sink& sink) {
  stream.async_wait(Stream::wait_read, [&stream, &sink](boost::system::error_code error) {
    if (error) return;
    for (int i = 0; i < kMostBuffersInAPipe && !error; ++i) error = Pass(stream, sink);
    if (!error || error == boost::asio::error::would_block) Follow(stream, sink);
  });
}

void Child::Finish() {
  int status = 0;
  while (waitpid(keeper_, &status, 0) < 0 && errno == EINTR) {
  }
  // Reads what is left in the pipes, but does not wait for them to close: a process that escaped the keeper
  // could hold them open for ever.
  for (int i = 0; i < kMostBuffersInAPipe && !Pass(output_, take_output_); ++i) {
  }
  for (int i = 0; i < kMostBuffersInAPipe && !Pass(events_, take_events_); ++i) {
  }
  if (const std::string rest = output_mask_.Finish(); !rest.empty()) handlers_.on_output(rest);
  if (const std::string rest = events_mask_.Finish(); !rest.empty()) handlers_.on_events(rest);
  output_.close();
  events_.close();
  std::int64_t nanoseconds = 0;
  std::ignore = Pass(control_, [&](std::string_view text) {
    std::from_chars(text.data(), text.data() + text.size(), nanoseconds);
  });
  handlers_.on_exit({.wait_status = status, .lifetime = std::chrono::nanoseconds(nanoseconds)});
}

}  // namespace regatta
