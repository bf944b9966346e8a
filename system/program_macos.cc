#include <mach-o/dyld.h>

#include <cstdint>

#include "system/program.h"

namespace regatta {

std::filesystem::path ThisProgram() {
  std::uint32_t size = 0;
  _NSGetExecutablePath(nullptr, &size);
  std::string path(size, '\0');
  _NSGetExecutablePath(path.data(), &size);
  return std::filesystem::canonical(path.c_str());
}

std::filesystem::path UserDataFolder() { return "Library/Application Support"; }

}  // namespace regatta
