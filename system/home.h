#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace regatta {

// Empty if it is not set.
std::string EnvironmentVariable(const char* name);

// The path with the user's home in place of a leading `~/`, which no shell expands after NAME=.
std::filesystem::path ExpandHome(std::string_view path);

// Where state lives: REGATTA_HOME, or the platform's usual folder. Absolute, and not created.
std::filesystem::path Home();

}  // namespace regatta
