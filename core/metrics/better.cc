#include "core/metrics/better.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <array>

#include "base/error.h"

namespace regatta {

const char* ToText(Better better) {
  constexpr std::array kWords = {"higher", "lower", "neither"};
  return kWords.at(static_cast<std::size_t>(better));
}

Better ParseBetter(std::string_view metric, std::string_view text) {
  for (const Better each : {Better::kHigher, Better::kLower, Better::kNeither}) {
    if (absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(text), ToText(each))) return each;
  }
  throw Invalid("the direction of {} must be higher, lower or neither, not '{}'", metric, text);
}

}  // namespace regatta
