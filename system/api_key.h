#pragma once

#include <filesystem>
#include <string>

namespace regatta {

// Reads a file that holds one API key. Throws, without quoting the file, if it holds anything else.
std::string ReadApiKey(const std::filesystem::path& file);

}  // namespace regatta
