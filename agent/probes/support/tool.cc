#include "agent/probes/support/tool.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/error.h"
#include "system/home.h"

namespace regatta {
namespace {

constexpr std::chrono::seconds kPatience{4};
constexpr std::size_t kMostBytes = 1 << 20;

}  // namespace

std::filesystem::path FindTool(const std::string& name) {
  const std::string folders = EnvironmentVariable("PATH") + ":/usr/bin:/usr/sbin";
  for (const std::string_view folder : absl::StrSplit(folders, ':', absl::SkipEmpty())) {
    const std::filesystem::path path = std::filesystem::path(folder) / name;
    if (access(path.c_str(), X_OK) == 0) return std::filesystem::absolute(path);
  }
  return {};
}

Tool::Tool(std::vector<std::string> argv)
    : name_(argv.at(0)), kept_(StartSupervised({.argv = std::move(argv)})) {}

bool Tool::ReadMore(std::string& text) {
  pollfd watched = {kept_.output.get(), POLLIN, 0};
  int ready = 0;
  while ((ready = poll(&watched, 1, std::chrono::milliseconds(kPatience).count())) < 0 && errno == EINTR) {
  }
  if (ready <= 0) throw Failed("{} printed nothing for {} s", name_, kPatience.count());
  std::array<char, 65536> buffer{};
  const ssize_t size = read(watched.fd, buffer.data(), buffer.size());
  if (size <= 0) return false;
  if (text.append(buffer.data(), size).size() > kMostBytes)
    throw Failed("{} printed too much: {}", name_, Excerpt(text));
  return true;
}

int Tool::End() {
  if (status_) return *status_;
  kept_.control = {};
  kept_.output = {};
  int status = 0;
  while (waitpid(kept_.keeper, &status, 0) < 0 && errno == EINTR) {
  }
  return status_.emplace(status);
}

std::string RunTool(const std::vector<std::string>& argv) {
  Tool tool(argv);
  std::string text;
  while (tool.ReadMore(text)) {
  }
  if (tool.End() != 0) throw Failed("{} failed: {}", argv[0], Excerpt(text));
  return text;
}

std::string Excerpt(std::string_view output) {
  constexpr std::size_t kLongest = 200;
  output = absl::StripLeadingAsciiWhitespace(output);
  std::string line(output.substr(0, std::min(output.find('\n'), kLongest)));
  std::ranges::replace_if(line, [](unsigned char c) { return !absl::ascii_isprint(c); }, '?');
  return line;
}

}  // namespace regatta
