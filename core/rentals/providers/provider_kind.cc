#include "core/rentals/providers/provider_kind.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/error.h"
#include "base/printable.h"
#include "base/suggest.h"

namespace regatta {

const ProviderKind& FindProviderKind(std::string_view name) {
  std::vector<std::string> names;
  for (const ProviderKind* kind : {&Ec2Kind(), &SkyPilotKind(), &SlurmKind()}) {
    if (kind->name == name) return *kind;
    names.emplace_back(kind->name);
  }
  throw Invalid("unknown kind of provider '{}'; {}", name, Suggest(name, names));
}

bool HasInstallationTag(std::string_view launch_name, const std::string& tag) {
  static const RE2 kSuffix("-[0-9a-f]{12}");
  return launch_name.starts_with(tag) && RE2::FullMatch(launch_name.substr(tag.size()), kSuffix);
}

void AddSettingAsOption(const Params& settings, const std::string& key, std::string_view option,
                        std::vector<std::string>& argv) {
  if (settings.contains(key)) argv.push_back(fmt::format("{}={}", option, settings.at(key)));
}

std::string SummarizeOutput(std::string_view output) {
  constexpr std::ptrdiff_t kLines = 2;
  constexpr int kColumns = 600;
  static const RE2 kColour(R"(\x1b\[[0-9;?]*[a-zA-Z])", RE2::Latin1);
  std::string text(output);
  RE2::GlobalReplace(&text, kColour, "");
  std::vector<std::string_view> lines = absl::StrSplit(text, absl::ByAnyChar("\r\n"), absl::SkipWhitespace());
  lines.erase(lines.begin(), lines.end() - std::min(kLines, std::ssize(lines)));
  for (std::string_view& line : lines) line = absl::StripAsciiWhitespace(line);
  return Shorten(Printable(fmt::to_string(fmt::join(lines, "; "))), kColumns);
}

}  // namespace regatta
