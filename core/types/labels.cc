#include "core/types/labels.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "base/error.h"
#include "core/types/limits.h"

namespace regatta {

bool IsLabelWord(std::string_view text) {
  return !text.empty() && text.size() <= limits::kLabelBytes &&
         std::ranges::all_of(text, [](unsigned char c) {
           return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.' || c == '/';
         });
}

void CheckLabels(const Labels& labels) {
  if (labels.size() > limits::kLabelsPerAgent) {
    throw Invalid("an agent may have {} labels, not {}", limits::kLabelsPerAgent, labels.size());
  }
  for (const auto& [key, value] : labels) {
    if (!IsLabelWord(key) || !IsLabelWord(value)) {
      throw Invalid("bad label '{}={}': each side takes 1 to {} letters, digits, '-', '_', '.' or '/'", key,
                    value, limits::kLabelBytes);
    }
  }
}

Labels ParseLabels(const std::vector<std::string>& pairs) {
  Labels labels;
  for (const std::string& pair : pairs) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(pair, absl::MaxSplits('=', 1));
    labels[parts.first] = parts.second;
  }
  CheckLabels(labels);
  return labels;
}

std::string ToLabelWord(std::string_view text) {
  std::string word;
  for (const unsigned char c : text) {
    if (absl::ascii_isalnum(c) || c == '.' || c == '_') {
      word += absl::ascii_tolower(c);
    } else if (!word.empty() && word.back() != '-') {
      word += '-';
    }
  }
  word.resize(std::min(word.size(), limits::kLabelBytes));
  if (word.ends_with('-')) word.pop_back();
  return word;
}

}  // namespace regatta
