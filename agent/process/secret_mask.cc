#include "agent/process/secret_mask.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

namespace regatta {

SecretMask::SecretMask(const std::map<std::string, std::string>& secrets) {
  constexpr std::size_t kShortestLine = 8;
  std::set<std::string> texts;
  for (const auto& [name, value] : secrets) {
    const std::string quoted =
        nlohmann::json(value).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
    // As it is, as JSON, and as Python prints it in a list or a dictionary.
    texts.insert({value, quoted.substr(1, quoted.size() - 2), absl::StrReplaceAll(value, {{"\\", "\\\\"}})});
    for (std::string_view line : absl::StrSplit(value, '\n')) {
      line = absl::StripAsciiWhitespace(line);
      if (line.size() >= kShortestLine) texts.emplace(line);
    }
  }
  texts_.assign(texts.begin(), texts.end());
}

std::string SecretMask::Add(std::string_view piece) {
  if (texts_.empty()) return std::string(piece);
  held_ += piece;
  return Release(/*is_end=*/false);
}

std::string SecretMask::Finish() { return Release(/*is_end=*/true); }

bool SecretMask::IsIn(std::string_view text) const {
  return std::ranges::any_of(texts_,
                             [&](const std::string& secret) { return absl::StrContains(text, secret); });
}

// Secrets may overlap, so every place is tried, and one mask stands for each run of covered bytes.
std::string SecretMask::Release(bool is_end) {
  std::string masked;
  std::size_t place = 0;
  for (; place < held_.size(); ++place) {
    const std::string_view rest = std::string_view(held_).substr(place);
    std::size_t longest = 0;
    bool may_start_one = false;
    for (const std::string& secret : texts_) {
      if (secret[0] != rest[0]) continue;
      if (rest.starts_with(secret)) longest = std::max(longest, secret.size());
      may_start_one |= secret.size() > rest.size() && secret.starts_with(rest);
    }
    if (may_start_one && !is_end) break;
    if (place >= covered_) masked += longest > 0 ? "***" : rest.substr(0, 1);
    covered_ = std::max(covered_, place + longest);
  }
  held_.erase(0, place);
  covered_ -= std::min(covered_, place);
  return masked;
}

}  // namespace regatta
