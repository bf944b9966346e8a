#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "loadgen/prompt.h"

namespace regatta::loadgen {

inline constexpr std::size_t kLargestPromptFile = 256 << 20;

// Reads JSONL in which each line has a `prompt` or `messages`, and perhaps `max_tokens`. Throws with the
// line's number if one cannot be read, and if there is none. Messages call the file by `name`.
std::vector<Prompt> ParsePromptFile(const std::string& name, std::string_view bytes);

}  // namespace regatta::loadgen
