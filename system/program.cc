#include "system/program.h"

#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <sstream>

#include "base/error.h"
#include "system/home.h"

namespace regatta {

int RunProgram(const std::function<int()>& body, const std::function<void(std::string_view)>& report) {
  try {
    return body();
  } catch (const Error& error) {
    report(error.what());
    switch (error.kind()) {
      case Error::Kind::kInvalid:
      case Error::Kind::kNotFound:
        return 2;
      case Error::Kind::kUnavailable:
      case Error::Kind::kUnknownCaller:
      case Error::Kind::kForbidden:
      case Error::Kind::kThrottled:
        return 3;
      case Error::Kind::kFailed:
        break;
    }
  } catch (const std::exception& error) {
    report(error.what());
  }
  return 1;
}

std::filesystem::path SiblingProgram(std::string_view name) { return ThisProgram().replace_filename(name); }

std::filesystem::path FindOnPath(std::string_view name) {
  std::istringstream folders(EnvironmentVariable("PATH"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    const std::filesystem::path path = std::filesystem::path(folder) / name;
    if (access(path.c_str(), X_OK) == 0) return std::filesystem::absolute(path);
  }
  return {};
}

std::vector<char*> ToArgv(std::vector<std::string>& strings) {
  std::vector<char*> argv;
  argv.reserve(strings.size() + 1);
  for (std::string& each : strings) argv.push_back(each.data());
  argv.push_back(nullptr);
  return argv;
}

std::string DescribeExit(int wait_status) {
  if (!WIFSIGNALED(wait_status)) return fmt::format("exited with status {}", WEXITSTATUS(wait_status));
  return fmt::format("was killed by signal {} ({})", WTERMSIG(wait_status), strsignal(WTERMSIG(wait_status)));
}

}  // namespace regatta
