#pragma once

#include <CLI/CLI.hpp>
#include <google/protobuf/timestamp.pb.h>

#include <chrono>
#include <string>
#include <vector>

namespace regatta {

// A duration of up to 100 years, such as `90d`.
std::chrono::nanoseconds ParseAge(const std::string& text);

// An age such as `7d`, or a date with an optional time, which is local unless it names its zone.
google::protobuf::Timestamp ParsePastTime(const std::string& text);

// Declares an option that narrows a list. An empty value is refused, since it most likely comes from an unset
// variable, and should not turn into everything.
void AddFilterOption(CLI::App& command, const std::string& name, std::string& value, const char* type,
                     const char* help);

void AddTagsOption(CLI::App& command, const std::string& name, std::vector<std::string>& tags,
                   const std::string& help);

}  // namespace regatta
