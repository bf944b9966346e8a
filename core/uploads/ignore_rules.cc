#include "core/uploads/ignore_rules.h"

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <re2/re2.h>

namespace regatta {
namespace {

std::string ToRegex(std::string_view glob) {
  std::string regex;
  for (std::size_t i = 0; i < glob.size(); ++i) {
    const bool starts_part = i == 0 || glob[i - 1] == '/';
    if (starts_part && glob.substr(i).starts_with("**/")) {
      regex += "(.*/)?";
      i += 2;
    } else if (starts_part && glob.substr(i) == "**") {
      return regex + ".*";
    } else if (glob[i] == '*' || glob[i] == '?') {
      regex += glob[i] == '*' ? "[^/]*" : "[^/]";
    } else if (const std::size_t end = glob.find(']', i + 2);
               glob[i] == '[' && end != std::string_view::npos) {
      std::string set(glob.substr(i, end + 1 - i));
      if (set[1] == '!') set[1] = '^';
      regex += set;
      i = end;
    } else {
      if (glob[i] == '\\' && i + 1 < glob.size()) ++i;
      regex += RE2::QuoteMeta(glob.substr(i, 1));
    }
  }
  return regex;
}

}  // namespace

void IgnoreRules::Add(std::string_view text, const std::string& folder) {
  RE2::Options options(RE2::Latin1);
  options.set_log_errors(false);
  for (std::string_view line : absl::StrSplit(absl::StripPrefix(text, "\uFEFF"), absl::ByAnyChar("\r\n"))) {
    while (line.ends_with(' ') && !line.ends_with("\\ ")) line.remove_suffix(1);
    if (line.empty() || line.starts_with('#')) continue;
    Rule& rule = rules_.emplace_back();
    rule.negated = absl::ConsumePrefix(&line, "!");
    rule.only_folders = absl::ConsumeSuffix(&line, "/");
    const char* depth = absl::StrContains(line, '/') ? "" : "(.*/)?";
    rule.path = std::make_shared<RE2>(RE2::QuoteMeta(folder) + depth + ToRegex(absl::StripPrefix(line, "/")),
                                      options);
  }
}

bool IgnoreRules::Ignores(const std::string& path, bool is_folder) const {
  bool ignored = false;
  for (const Rule& rule : rules_) {
    if ((is_folder || !rule.only_folders) && RE2::FullMatch(path, *rule.path)) ignored = !rule.negated;
  }
  return ignored;
}

}  // namespace regatta
