#pragma once

namespace regatta {

// The workload that runs a user's own program. A task of it also has a parameter of this name, which holds
// the command line, so that different commands are different points.
inline constexpr const char* kCommand = "command";

// Its parameter that names a container image.
inline constexpr const char* kImage = "image";
// The runner's workload that loads a user's model, and so runs a user's code too.
inline constexpr const char* kModel = "model";

}  // namespace regatta
