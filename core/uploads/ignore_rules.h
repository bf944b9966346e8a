#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace re2 {
class RE2;
}

namespace regatta {

// Patterns as in .gitignore. The last that matches decides.
class IgnoreRules {
 public:
  // The lines of a file that lies in `folder`, which is empty or ends with a slash.
  void Add(std::string_view text, const std::string& folder);

  // The path is relative, with `/` between its parts.
  bool Ignores(const std::string& path, bool is_folder) const;

 private:
  struct Rule {
    std::shared_ptr<const re2::RE2> path;
    bool only_folders = false;
    bool negated = false;
  };

  std::vector<Rule> rules_;
};

}  // namespace regatta
