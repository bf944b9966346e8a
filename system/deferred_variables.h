#pragma once

#include <map>
#include <string>

namespace regatta {

// A user's variable, such as LD_PRELOAD, must not reach a program that still runs as root. So it travels
// under this prefix, and gets its real name in the last of Regatta's processes, after the change of user.
inline constexpr const char* kDeferredPrefix = "REGATTA_SET_";

// Removes those variables from this process's environment, and returns them under their real names.
std::map<std::string, std::string> TakeDeferredVariables();

}  // namespace regatta
