#include "agent/attempt/kept_files.h"

#include <fmt/format.h>

#include <map>

#include "base/printable.h"
#include "base/utf8.h"
#include "core/types/limits.h"
#include "core/uploads/file_patterns.h"
#include "system/files.h"
#include "system/folder_walk.h"

namespace regatta {
namespace {

class FileCollector {
 public:
  FileCollector(const v1::Command& command, const SecretMask& secrets, v1::Outcome& outcome)
      : secrets_(secrets), outcome_(outcome) {
    for (const std::string& text : command.keep())
      patterns_.push_back({.text = text, .pattern = FilePattern(text)});
  }

  // Returns whether to look inside it.
  bool Visit(const FolderEntry& entry) {
    bool matches = false;
    bool may_hold_a_match = false;
    for (KeepPattern& each : patterns_) {
      const FilePattern::Match match = each.pattern.Test(entry.path);
      may_hold_a_match |= match != FilePattern::Match::kNo;
      if (match == FilePattern::Match::kYes && !S_ISDIR(entry.status.st_mode))
        matches = each.has_matched = true;
    }
    if (!matches) return may_hold_a_match;
    if (const std::string why_not = Take(entry); !why_not.empty()) {
      const auto [left_out, is_first] =
          left_out_.try_emplace(why_not, Shorten(Printable(entry.path), 100), 0);
      if (!is_first) ++left_out->second.second;
    }
    return false;
  }

  std::vector<std::string> Remarks() const {
    std::vector<std::string> remarks;
    remarks.reserve(left_out_.size() + patterns_.size());
    for (const auto& [why, files] : left_out_) {
      remarks.push_back(fmt::format("--keep left out {}{}, since {}.", files.first,
                                    files.second > 0 ? fmt::format(" and {} more", files.second) : "", why));
    }
    for (const KeepPattern& each : patterns_) {
      if (!each.has_matched)
        remarks.push_back(fmt::format("--keep '{}' matched no file.", Shorten(each.text, 100)));
    }
    return remarks;
  }

 private:
  struct KeepPattern {
    std::string text;
    FilePattern pattern;
    bool has_matched = false;
  };

  // Returns why it is left out, if it is.
  std::string Take(const FolderEntry& entry) {
    if (!IsUtf8(entry.path) || entry.path.size() > limits::kKeptPathBytes)
      return fmt::format("a name must be UTF-8, of up to {} bytes", limits::kKeptPathBytes);
    const Descriptor file = entry.OpenRegularFile();
    if (file.get() < 0) return "only the command's own regular files are kept, and no links";
    if (outcome_.files_size() == limits::kKeptFiles || std::cmp_greater(entry.status.st_size, room_))
      return fmt::format("a run may keep {} files and {} MiB", limits::kKeptFiles, limits::kKeptBytes >> 20);
    std::string data = ReadUpTo(file, room_);
    if (secrets_.IsIn(data) || secrets_.IsIn(entry.path)) return "a secret is never stored";
    room_ -= data.size();
    v1::KeptFile& kept = *outcome_.add_files();
    kept.set_path(entry.path);
    kept.set_data(std::move(data));
    return "";
  }

  const SecretMask& secrets_;
  v1::Outcome& outcome_;
  std::vector<KeepPattern> patterns_;
  std::size_t room_ = limits::kKeptBytes;
  std::map<std::string, std::pair<std::string, int>> left_out_;  // By reason: the first, and how many more.
};

}  // namespace

std::vector<std::string> KeepFiles(const v1::Command& command, const std::filesystem::path& work,
                                   const SecretMask& secrets, v1::Outcome& outcome) {
  if (command.keep().empty()) return {};
  std::vector<std::string> remarks;
  try {
    FileCollector collector(command, secrets, outcome);
    WalkFolder(work, [&](const FolderEntry& entry) { return collector.Visit(entry); });
    remarks = collector.Remarks();
  } catch (const Error& error) {
    remarks = {fmt::format("--keep stopped early: {}.", Printable(error.what()))};
  }
  for (std::string& remark : remarks) {
    SecretMask mask = secrets;
    remark = mask.Add(remark);
    remark += mask.Finish();
  }
  return remarks;
}

}  // namespace regatta
