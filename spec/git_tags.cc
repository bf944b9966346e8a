#include "spec/git_tags.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <set>

#include "base/printable.h"
#include "core/types/annotations.h"
#include "system/subprocess.h"

namespace regatta {

void AddGitTags(const std::filesystem::path& folder, const v1::Manifest& uploaded, v1::JobSpec& spec) {
  const auto git = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"git", "--no-optional-locks", "-C", folder});
    return std::string(absl::StripTrailingAsciiWhitespace(OutputOf(std::move(arguments)).value_or("")));
  };
  const std::string commit = git({"rev-parse", "--verify", "--quiet", "HEAD"});
  // A folder of which git tracks nothing merely lies inside a checkout.
  if (commit.empty() || git({"ls-files", "-z"}).empty()) return;

  Tags& tags = *spec.mutable_annotations()->mutable_tags();
  tags.insert({kCommitTag, commit});
  if (const std::string branch = git({"branch", "--show-current"}); !branch.empty())
    tags.insert({kBranchTag, Printable(branch)});

  const std::set<std::string> untracked =
      absl::StrSplit(git({"ls-files", "-z", "--others", "--exclude-standard"}), '\0');
  const auto is_untracked = [&](const v1::Manifest::File& file) { return untracked.contains(file.path()); };
  const bool dirty = !git({"status", "--porcelain", "--untracked-files=no", "--", "."}).empty() ||
                     std::ranges::any_of(uploaded.files(), is_untracked);
  if (dirty || !tags.contains(kDirtyTag)) tags[kDirtyTag] = dirty ? "true" : "false";
}

}  // namespace regatta
