#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "rpc/endpoint.h"

namespace regatta {

// Where `regatta login` keeps its credential.
std::filesystem::path LoginFile();

// The server of REGATTA_TOKEN, or else that of `regatta login`. Absent if there is neither, which means the
// local stack. `option`, or else REGATTA_SERVER, overrides its address.
std::optional<Endpoint> OtherServer(const std::string& option);

// The server of OtherServer, or else the local stack with its owner's credential. Throws if the local stack
// is not running.
Endpoint ChooseServer(const std::string& option);

}  // namespace regatta
