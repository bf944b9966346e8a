#include "system/program.h"

#include "core/error.h"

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

std::vector<char*> ToArgv(std::vector<std::string>& strings) {
  std::vector<char*> argv;
  argv.reserve(strings.size() + 1);
  for (std::string& each : strings) argv.push_back(each.data());
  argv.push_back(nullptr);
  return argv;
}

}  // namespace regatta
