#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace regatta {

// Runs a program's body, and returns its exit status. What it throws is passed to `report` and becomes 2 for
// bad input, 3 for an unreachable server or access denied, and 1 for anything else.
int RunProgram(const std::function<int()>& body, const std::function<void(std::string_view)>& report);

// Regatta's programs are installed side by side.
std::filesystem::path SiblingProgram(std::string_view name);

// Empty if PATH has none of that name.
std::filesystem::path FindOnPath(std::string_view name);

// The null-terminated array that exec takes. It points into `strings`.
std::vector<char*> ToArgv(std::vector<std::string>& strings);

// "exited with status 3", or "was killed by signal 11 (Segmentation fault)".
std::string DescribeExit(int wait_status);

// These two differ by platform.
std::filesystem::path ThisProgram();
std::filesystem::path UserDataFolder();  // Relative to the user's home.

}  // namespace regatta
