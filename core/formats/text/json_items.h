#pragma once

#include <nlohmann/json.hpp>

#include <functional>

#include "core/formats/text/text_file.h"

namespace regatta {

// Parses the file, and calls `read` for each item of the top-level array of that name. Any error names the
// item.
void ForEachItem(const TextFile& file, const char* array,
                 const std::function<void(const nlohmann::json& document, const nlohmann::json& item)>& read);

// Throws unless the item has a number above zero under that key.
double PositiveNumber(const nlohmann::json& item, const char* key);

}  // namespace regatta
