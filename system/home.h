#pragma once

#include <filesystem>
#include <string>

namespace regatta {

// Empty if it is not set.
std::string EnvironmentVariable(const char* name);

// Where state lives: REGATTA_HOME, or the platform's usual folder. Absolute, and not created.
std::filesystem::path Home();

}  // namespace regatta
