#include "system/program.h"

namespace regatta {

std::filesystem::path ThisProgram() { return std::filesystem::read_symlink("/proc/self/exe"); }

std::filesystem::path UserDataFolder() { return ".local/share"; }

}  // namespace regatta
