#pragma once

#include <filesystem>
#include <string>

#include "regatta/v1/health.pb.h"

namespace regatta {

// The YAML that docs/health.md describes. An error begins with the file's name.
v1::ExpectedHardware ParseExpectedHardware(const std::string& text, const std::string& file);
v1::ExpectedHardware LoadExpectedHardware(const std::filesystem::path& file);

std::string FormatExpectedHardware(const v1::ExpectedHardware& expected);

}  // namespace regatta
