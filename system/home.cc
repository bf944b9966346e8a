#include "system/home.h"

#include <cstdlib>

#include "base/error.h"
#include "system/program.h"

namespace regatta {

std::string EnvironmentVariable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::filesystem::path ExpandHome(std::string_view path) {
  if (!path.starts_with("~/")) return path;
  return std::filesystem::path(EnvironmentVariable("HOME")) / path.substr(2);
}

std::filesystem::path Home() {
  if (const std::string own = EnvironmentVariable("REGATTA_HOME"); !own.empty()) {
    return std::filesystem::absolute(own);
  }
  if (const std::string data = EnvironmentVariable("XDG_DATA_HOME"); !data.empty()) {
    return std::filesystem::absolute(data) / "regatta";
  }
  const std::string user = EnvironmentVariable("HOME");
  if (user.empty()) throw Invalid("neither HOME nor REGATTA_HOME is set, so there is nowhere to keep state");
  return std::filesystem::absolute(user) / UserDataFolder() / "regatta";
}

}  // namespace regatta
