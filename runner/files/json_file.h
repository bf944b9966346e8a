#pragma once

#include <nlohmann/json.hpp>

#include <filesystem>

#include "runner/files/file.h"
#include "runner/harness/failure.h"

namespace regatta::runner {

// Returns what `read` makes of the file. Bad JSON, or a key that it misses, is `bad-input` with the file's
// name.
template <typename Read>
auto ReadJson(const std::filesystem::path& file, const Read& read) {
  try {
    return read(nlohmann::json::parse(ReadBytes(file)));
  } catch (const nlohmann::json::exception& error) {
    throw Failure(kBadInput, file.string(), " is not as expected: ", error.what());
  }
}

}  // namespace regatta::runner
