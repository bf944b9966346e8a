#include "system/deferred_variables.h"

#include <cstdlib>
#include <string_view>

extern char** environ;  // NOLINT(readability-redundant-declaration): macOS declares it nowhere.

namespace regatta {

std::map<std::string, std::string> TakeDeferredVariables() {
  const std::string_view prefix = kDeferredPrefix;
  std::map<std::string, std::string> variables;
  for (char* const* each = environ; *each != nullptr; ++each) {
    const std::string_view variable = *each;
    if (!variable.starts_with(prefix)) continue;
    const std::size_t equals = variable.find('=');
    variables.emplace(variable.substr(prefix.size(), equals - prefix.size()), variable.substr(equals + 1));
  }
  for (const auto& variable : variables) unsetenv((kDeferredPrefix + variable.first).c_str());
  return variables;
}

}  // namespace regatta
