#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "rpc/endpoint.h"

namespace regatta {

// Where `regatta login` keeps its credential.
std::filesystem::path LoginFile();

// The server that is meant instead of the local stack: that of REGATTA_TOKEN, or else that of the login.
// `option`, or else REGATTA_SERVER, gives it another address.
std::optional<Endpoint> OtherServer(const std::string& option);

// That, or else the local stack as its owner. Throws if it is not running.
Endpoint ChooseServer(const std::string& option);

}  // namespace regatta
