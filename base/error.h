#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <stdexcept>
#include <utility>

namespace regatta {

// The one error that Regatta's code throws. Its message is a whole explanation for the user.
// rpc/status.h turns it into a gRPC status, and system/program.h into an exit status.
class Error : public std::runtime_error {
 public:
  enum class Kind : std::uint8_t {
    kInvalid,        // The input is wrong, and trying again cannot help.
    kNotFound,       // The input names something that does not exist.
    kUnavailable,    // The server or the database cannot be reached now.
    kUnknownCaller,  // There is no valid credential, or the server is not the one that it is for.
    kForbidden,      // The credential does not allow this.
    kThrottled,      // The credential calls too often. The call did nothing.
    kFailed,         // Anything else.
  };

  template <typename... Args>
  Error(Kind kind, fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)), kind_(kind) {}

  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

template <typename... Args>
Error Invalid(fmt::format_string<Args...> format, Args&&... args) {
  return {Error::Kind::kInvalid, format, std::forward<Args>(args)...};
}

template <typename... Args>
Error NotFound(fmt::format_string<Args...> format, Args&&... args) {
  return {Error::Kind::kNotFound, format, std::forward<Args>(args)...};
}

template <typename... Args>
Error Unavailable(fmt::format_string<Args...> format, Args&&... args) {
  return {Error::Kind::kUnavailable, format, std::forward<Args>(args)...};
}

template <typename... Args>
Error UnknownCaller(fmt::format_string<Args...> format, Args&&... args) {
  return {Error::Kind::kUnknownCaller, format, std::forward<Args>(args)...};
}

template <typename... Args>
Error Forbidden(fmt::format_string<Args...> format, Args&&... args) {
  return {Error::Kind::kForbidden, format, std::forward<Args>(args)...};
}

template <typename... Args>
Error Failed(fmt::format_string<Args...> format, Args&&... args) {
  return {Error::Kind::kFailed, format, std::forward<Args>(args)...};
}

}  // namespace regatta
