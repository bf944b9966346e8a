#pragma once

#include <google/protobuf/map.h>

#include <string>
#include <string_view>
#include <vector>

namespace regatta {

using Labels = google::protobuf::Map<std::string, std::string>;

// Whether the text can be a label's key or value: up to 63 letters, digits, `-`, `_`, `.` and `/`.
bool IsLabelWord(std::string_view text);

// Throws unless a selector can name every key and value.
void CheckLabels(const Labels& labels);

// Reads and checks KEY=VALUE pairs.
Labels ParseLabels(const std::vector<std::string>& pairs);

// Makes a label's value from any text: "AMD EPYC 7R32" gives "amd-epyc-7r32".
std::string ToLabelWord(std::string_view text);

}  // namespace regatta
