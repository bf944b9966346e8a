#include "cli/terminal/terminal.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "system/home.h"

namespace regatta {
namespace {

Screen ScreenOf(int fd) {
  if (isatty(fd) == 0 || EnvironmentVariable("TERM") == "dumb") return {};
  winsize size{};
  ioctl(fd, TIOCGWINSZ, &size);
  return {.columns = size.ws_col > 0 ? size.ws_col : 80,
          .color = EnvironmentVariable("NO_COLOR").empty(),
          .rows = size.ws_row > 0 ? size.ws_row : 24};
}

}  // namespace

Screen StandardOutput() { return ScreenOf(STDOUT_FILENO); }

Screen StandardError() { return ScreenOf(STDERR_FILENO); }

void Print(std::string_view text) {
  fmt::print("{}", text);
  std::fflush(stdout);
}

void PrintMessage(std::string_view message) { fmt::println(stderr, "{}", Printable(message, "\n")); }

}  // namespace regatta
