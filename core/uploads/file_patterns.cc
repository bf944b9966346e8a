#include "core/uploads/file_patterns.h"

#include <absl/strings/str_split.h>
#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "base/error.h"

namespace regatta {

FilePattern::FilePattern(std::string_view text) : parts_(absl::StrSplit(text, '/', absl::SkipEmpty())) {
  if (text.empty() || text.starts_with('/') || text.starts_with('~') || std::ranges::count(parts_, "..") > 0)
    throw Invalid("--keep takes files within the working folder, as in 'out/*', unlike {:?}", text);
  std::erase(parts_, ".");
}

FilePattern::Match FilePattern::Test(std::string_view path) const {
  std::set<std::size_t> places = {0};  // The parts of the pattern that the path's next part may match.
  for (const std::string& name : std::vector<std::string>(absl::StrSplit(path, '/'))) {
    std::set<std::size_t> next;
    for (std::size_t place : places) {
      for (; place < parts_.size() && parts_[place] == "**"; ++place) next.insert(place);
      if (place == parts_.size()) return Match::kYes;
      if (fnmatch(parts_[place].c_str(), name.c_str(), FNM_PERIOD) == 0) next.insert(place + 1);
    }
    places = std::move(next);
  }
  if (places.contains(parts_.size())) return Match::kYes;
  return places.empty() ? Match::kNo : Match::kPerhapsBelow;
}

}  // namespace regatta
