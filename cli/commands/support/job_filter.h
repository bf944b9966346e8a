#pragma once

#include <CLI/CLI.hpp>

#include <string>
#include <vector>

namespace regatta {

// Declares an option that narrows a list. An empty value is refused, since it most likely comes from an unset
// variable, and should not turn into everything.
void AddFilterOption(CLI::App& command, const std::string& name, std::string& value, const char* type,
                     const char* help);

void AddTagsOption(CLI::App& command, const std::string& name, std::vector<std::string>& tags,
                   const std::string& help);

}  // namespace regatta
