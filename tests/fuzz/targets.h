#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>

namespace regatta::fuzz {

// Each feeds bytes to one parser, which may refuse them with the project's own errors. It is named as its
// file in seeds/ is.
using Targets = std::map<std::string, std::function<void(const std::string&)>>;

Targets TypedTargets();
Targets OutputTargets();
Targets RunnerTargets();

// A file that holds the bytes until the next call.
std::filesystem::path AsFile(const std::string& bytes);

}  // namespace regatta::fuzz
