#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace regatta {

// Where a server looks for them unless it is told otherwise.
std::filesystem::path UsualAgentArchives();

// The folder's archives of this version of the agent, by architecture. Throws if it has none.
std::map<std::string, std::filesystem::path> FindAgentArchives(const std::filesystem::path& folder);

// Throws if it cannot be read.
std::string ReadAgentArchive(const std::filesystem::path& file);

}  // namespace regatta
