#pragma once

#include <CLI/CLI.hpp>

#include <functional>

#include "cli/client/client.h"
#include "regatta/v1/result_service.pb.h"

namespace regatta {

// Declares what `compare` and `report` both take. After parsing, the function that it returns gives the
// request.
std::function<v1::CompareRequest(Client&)> DeclareCompareRequest(CLI::App& command);

// The same for only the arguments that choose the results: jobs or a workload, parameters, and --on.
std::function<v1::CompareRequest(Client&)> DeclareResultSelection(CLI::App& command);

}  // namespace regatta
