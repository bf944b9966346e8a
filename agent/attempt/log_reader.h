#pragma once

#include <boost/asio/io_context.hpp>

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "core/formats/command_log.h"

namespace regatta {

// Parses a command's output in small slices between the agent's other work. The command's pipe is emptied
// much faster than lines can be parsed, so a burst of output does not make the command wait.
class LogReader {
 public:
  LogReader(boost::asio::io_context& io, const v1::Command& command,
            std::function<void(v1::Progress)> on_progress);

  void Add(std::string_view bytes);

  // Calls `done` once all that was added has been parsed. Nothing may be added after this.
  void WhenParsed(std::function<void()> done);

  // What the output gave. It is flagged if the command did have to wait.
  v1::Result Finish();

  const std::string& out_of_memory_line() const { return log_.out_of_memory_line(); }

 private:
  void ParseSlice();
  void ParseSoon();

  boost::asio::io_context& io_;
  CommandLog log_;
  std::function<void(v1::Progress)> on_progress_;
  std::function<void()> done_;
  std::deque<std::string> slices_;
  bool fell_behind_ = false;
  std::shared_ptr<bool> parse_is_due_ =
      std::make_shared<bool>(false);  // A posted call checks that it exists.
};

}  // namespace regatta
