#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "agent/process/secret_mask.h"
#include "regatta/v1/run.pb.h"

namespace regatta {

// Adds the files of the working folder that the command's `keep` matches to the outcome. Only regular files
// that hold no secret are kept, up to the limits. Returns a sentence for whatever was left out or not found.
std::vector<std::string> KeepFiles(const v1::Command& command, const std::filesystem::path& work,
                                   const SecretMask& secrets, v1::Outcome& outcome);

}  // namespace regatta
