#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/process/secret_mask.h"
#include "agent/process/supervised_process.h"
#include "system/descriptor.h"

namespace regatta {

struct Exit {
  int wait_status = 0;
  std::chrono::nanoseconds lifetime{};  // Of the program itself, without what it left behind.
};

// A program run under regatta-keeper, in a fresh folder. All of it happens on the io_context's one thread.
class Child {
 public:
  struct Handlers {
    std::function<void(std::string_view)> on_output;  // Standard output and error, as they come.
    std::function<void(std::string_view)> on_events;  // What it writes to REGATTA_EVENTS, as it comes.
    // The last call, once every process that the program started is gone. It must not destroy the Child.
    std::function<void(const Exit&)> on_exit;
  };

  // The invocation's folder is emptied now and removed at the end. The program works in `work` beneath it.
  // `prepare_folder` is called just before the program starts.
  Child(boost::asio::io_context& io, Invocation invocation, Handlers handlers,
        const std::function<void(const std::filesystem::path&)>& prepare_folder = {});
  ~Child();

  // Ends the program's processes with SIGTERM, and with SIGKILL after a few seconds.
  void Stop();

  // Stops and continues the program, so that its threads use no CPU while the other side of an A/B run has
  // its turn.
  void Pause();
  void Resume();

  // Writes a byte to the FIFO at TurnsPath, on which a runner that takes turns waits.
  void Signal(bool another_turn);
  std::filesystem::path WorkFolder() const { return scratch_ / "work"; }

  static std::filesystem::path TurnsPath(const std::filesystem::path& folder) { return folder / "turns"; }

 private:
  using Stream = boost::asio::posix::stream_descriptor;
  using Sink = std::function<void(std::string_view)>;

  static void Follow(Stream& stream, const Sink& sink);
  void Finish();

  std::filesystem::path scratch_;
  Handlers handlers_;
  SecretMask output_mask_;
  SecretMask events_mask_;
  Sink take_output_ = [this](std::string_view bytes) { handlers_.on_output(output_mask_.Add(bytes)); };
  Sink take_events_ = [this](std::string_view bytes) { handlers_.on_events(events_mask_.Add(bytes)); };
  Stream output_;
  Stream events_;
  Stream control_;  // The keeper stops when our side closes, and its side closes when it exits.
  Descriptor turns_;
  pid_t keeper_ = 0;
};

}  // namespace regatta
