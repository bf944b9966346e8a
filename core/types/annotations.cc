#include "core/types/annotations.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/error.h"
#include "base/printable.h"
#include "core/types/labels.h"
#include "core/types/limits.h"
#include "core/types/params.h"

namespace regatta {
namespace {

void CheckJobName(const std::string& name) {
  if (name.size() > limits::kJobNameBytes)
    throw Invalid("a job's name may have {} bytes", limits::kJobNameBytes);
  if (LooksLikeNumber(name) || absl::EqualsIgnoreCase(name, kLastJob))
    throw Invalid("a job cannot be named '{}', since a number or `last` already stands for a job", name);
  if (Printable(name) != name || absl::StripAsciiWhitespace(name) != name || name.starts_with('-') ||
      absl::StrContains(name, '=')) {
    throw Invalid(
        "a job's name is one line without '=', which starts with neither '-' nor a space, unlike {:?}", name);
  }
}

}  // namespace

bool LooksLikeNumber(std::string_view text) {
  static const RE2 kNumber(R"([-+]?\d+(\.\d*)?)");
  return RE2::FullMatch(text, kNumber);
}

void CheckTags(const Tags& tags) {
  if (tags.size() > limits::kTagsPerJob)
    throw Invalid("a job may have {} tags, not {}", limits::kTagsPerJob, tags.size());
  for (const auto& [key, value] : tags) {
    if (!IsLabelWord(key) || key != absl::AsciiStrToLower(key)) {
      throw Invalid("a tag's key takes 1 to {} lower-case letters, digits, '-', '_', '.' or '/', unlike {:?}",
                    limits::kLabelBytes, Shorten(key, 80));
    }
    if (value.empty() || value.size() > limits::kTagBytes || Printable(value) != value)
      throw Invalid("the value of the tag '{}' must be one line of 1 to {} bytes", key, limits::kTagBytes);
  }
}

void CheckAnnotations(const v1::Annotations& annotations) {
  if (!annotations.name().empty()) CheckJobName(annotations.name());
  if (annotations.note().size() > limits::kNoteBytes)
    throw Invalid("a job's note may have {} bytes, not {}", limits::kNoteBytes, annotations.note().size());
  CheckTags(annotations.tags());
}

Tags ParseTags(std::span<const std::string> pairs, bool may_be_empty) {
  Tags tags;
  for (const std::string& pair : pairs) {
    if (!absl::StrContains(pair, '='))
      throw Invalid("a tag is KEY=VALUE, as in branch=main, unlike '{}'", Shorten(pair, 80));
    const std::pair<std::string_view, std::string_view> parts = absl::StrSplit(pair, absl::MaxSplits('=', 1));
    const std::string key = absl::AsciiStrToLower(absl::StripAsciiWhitespace(parts.first));
    const std::string_view value = absl::StripAsciiWhitespace(parts.second);
    if (value.empty() && !may_be_empty) throw Invalid("the tag '{}' has no value", key);
    if (tags.contains(key) && tags.at(key) != value) throw Invalid("the tag '{}' is given twice", key);
    tags[key] = value;
  }
  return tags;
}

bool IsShortCommit(std::string_view key, std::string_view value) {
  static const RE2 kShortHash("[0-9a-f]{7,39}");
  return key == kCommitTag && RE2::FullMatch(value, kShortHash);
}

bool HasTags(const Tags& tags, const Tags& wanted) {
  return std::ranges::all_of(wanted, [&](const auto& tag) {
    const std::string value = Lookup(tags, tag.first);
    return IsShortCommit(tag.first, tag.second) ? value.starts_with(tag.second) : value == tag.second;
  });
}

std::string FormatTags(const Tags& tags) {
  constexpr std::size_t kDigitsShown = 10;
  Tags shown = tags;
  if (Lookup(shown, kDirtyTag) == "false") shown.erase(kDirtyTag);
  if (Lookup(shown, kCommitTag).size() >= 40) shown[kCommitTag].resize(kDigitsShown);
  return FormatParams(shown);
}

}  // namespace regatta
