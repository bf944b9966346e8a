#pragma once

#include <sstream>
#include <stdexcept>
#include <string>

namespace regatta::runner {

// Joins its arguments as a stream would. The runner must build with compilers that lack std::format.
template <typename... Parts>
std::string Text(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

// The one error that the runner throws. entry.cc turns it into a `failure` event and an exit status.
class Failure : public std::runtime_error {
 public:
  template <typename... Parts>
  explicit Failure(const char* reason, const Parts&... parts)
      : std::runtime_error(Text(parts...)), reason_(reason) {}

  const char* reason() const { return reason_; }

 private:
  const char* reason_;
};

inline constexpr const char* kBadInput = "bad-input";
inline constexpr const char* kDiverged = "diverged";
inline constexpr const char* kLimitsMissed = "limits-missed";
inline constexpr const char* kOutOfMemory = "out-of-memory";
inline constexpr const char* kOverBudget = "over-budget";
inline constexpr const char* kTooLarge = "too-large";
inline constexpr const char* kUnsupported = "unsupported";
inline constexpr const char* kWrongOutput = "wrong-output";

}  // namespace regatta::runner
