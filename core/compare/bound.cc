#include "core/compare/bound.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>

#include <array>

#include "base/error.h"
#include "core/plan/stopping.h"

namespace regatta {
namespace {

struct Suffix {
  std::string_view text;
  std::string_view unit;
  double factor;
};

// One that ends another comes after it.
constexpr auto kSuffixes = std::to_array<Suffix>({{"ns", "s", 1e-9},
                                                  {"us", "s", 1e-6},
                                                  {"µs", "s", 1e-6},
                                                  {"ms", "s", 1e-3},
                                                  {"s", "s", 1},
                                                  {"min", "s", 60},
                                                  {"m", "s", 60},
                                                  {"h", "s", 3600},
                                                  {"MiB", "bytes", 0x1p20},
                                                  {"GiB", "bytes", 0x1p30},
                                                  {"MB", "bytes", 1e6},
                                                  {"GB", "bytes", 1e9},
                                                  {"kW", "W", 1e3},
                                                  {"W", "W", 1},
                                                  {"kJ", "J", 1e3},
                                                  {"J", "J", 1},
                                                  {"USD", "USD", 1}});

}  // namespace

Bound::Bound(std::string_view text) {
  std::string bare = absl::StrReplaceAll(absl::StripAsciiWhitespace(text), {{"$", ""}});
  double factor = 1;
  for (const Suffix& suffix : kSuffixes) {
    if (!absl::EndsWithIgnoreCase(bare, suffix.text)) continue;
    bare.resize(bare.size() - suffix.text.size());
    unit_ = suffix.unit;
    factor = suffix.factor;
    break;
  }
  try {
    target_ = ParseTarget(bare);
  } catch (const Error&) {
    throw Invalid("bad bound '{}'; write it like 'latency_p99<130ms', with quotes in a shell", text);
  }
  target_.set_value(target_.value() * factor);
}

bool Bound::Admits(const Metrics& metrics) const {
  const auto found = metrics.find(metric());
  if (found == metrics.end()) return false;
  if (!unit_.empty() && found->second.unit() != unit_) {
    throw Invalid("{} is in '{}', so its bound cannot be in '{}'", metric(), found->second.unit(), unit_);
  }
  const double value = found->second.value();
  if (value == target_.value()) return target_.comparison().ends_with('=');
  return target_.comparison().starts_with('>') == (value > target_.value());
}

}  // namespace regatta
