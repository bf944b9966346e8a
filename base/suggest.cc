#include "base/suggest.h"

#include <absl/strings/ascii.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace regatta {
namespace {

// Insertions, deletions, substitutions and swaps of neighbours each cost one.
std::size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      cost[i][j] = std::min(
          {cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + (a[i - 1] != b[j - 1] ? 1 : 0)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

}  // namespace

std::string Suggest(std::string_view word, const std::vector<std::string>& known) {
  if (known.empty()) return "there are none";
  constexpr std::size_t kLongestWord = 100;
  const std::string typed = absl::AsciiStrToLower(word.substr(0, kLongestWord));
  const auto distance = [&](const std::string& candidate) -> std::size_t {
    const bool shares_stem = std::min(typed.size(), candidate.size()) >= 3 &&
                             (candidate.starts_with(typed) || typed.starts_with(candidate));
    return shares_stem ? 1 : EditDistance(typed, candidate);
  };
  const auto nearest = std::ranges::min_element(known, {}, distance);
  if (distance(*nearest) <= (typed.size() + 2) / 3) return fmt::format("did you mean '{}'?", *nearest);
  return fmt::format("choose from: {}", fmt::join(known, ", "));
}

}  // namespace regatta
