#include "core/types/params.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

namespace regatta {

std::string Lookup(const Params& params, const std::string& name) {
  const auto found = params.find(name);
  return found == params.end() ? "" : found->second;
}

std::string FormatParams(const Params& params) {
  std::set<std::string> pairs;
  for (const auto& [name, value] : params) pairs.insert(fmt::format("{}={}", name, value));
  return fmt::to_string(fmt::join(pairs, " "));
}

}  // namespace regatta
