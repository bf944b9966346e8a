#include "system/api_key.h"

#include <algorithm>

#include "system/files.h"

namespace regatta {

std::string ReadApiKey(const std::filesystem::path& file) {
  constexpr std::size_t kLongestKey = 2048;
  const std::optional<std::string> text = ReadFile(file, kLongestKey + 1);
  if (!text) throw Invalid("{}", SystemError("read the API key in " + file.string()).what());

  constexpr const char* kBlank = " \t\r\n";
  std::string key = text->substr(text->starts_with("\xef\xbb\xbf") ? 3 : 0);
  key.erase(0, key.find_first_not_of(kBlank));
  key.erase(key.find_last_not_of(kBlank) + 1);
  const auto is_visible = [](char each) { return each > ' ' && each <= '~'; };
  if (key.empty() || text->size() > kLongestKey || !std::ranges::all_of(key, is_visible)) {
    throw Invalid("{} must hold an API key and nothing else: one word of up to {} ASCII characters",
                  file.string(), kLongestKey);
  }
  return key;
}

}  // namespace regatta
