#pragma once

#include <CLI/CLI.hpp>

#include <map>
#include <span>
#include <string>
#include <vector>

namespace regatta {

// --secret, as `regatta-agent` and `regatta up` take it. The list must outlive the parsing.
void DeclareAgentSecrets(CLI::App& command, std::vector<std::string>& sources);

// The secrets' values, by name. Each source is NAME, for the environment variable, or NAME=FILE. No message
// quotes a value, nor what was given as a file's name, since that may be a value by mistake.
std::map<std::string, std::string> ReadSecrets(std::span<const std::string> sources);

}  // namespace regatta
