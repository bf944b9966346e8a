#pragma once

#include <CLI/CLI.hpp>

#include <functional>

#include "agent/settings/settings.h"
#include "rpc/endpoint.h"

namespace regatta {

// Carries a command out, after its options were parsed. `command` is whatever followed `--`. Returns the exit
// status.
using AgentAction = std::function<int(const AgentSettings&, const std::vector<std::string>& command)>;

// Each is a file of this folder, and declares its command's description and options.
AgentAction DeclareDoctor(CLI::App& command);
AgentAction DeclareLocalHealth(CLI::App& command);
AgentAction DeclareJoin(CLI::App& command);
AgentAction DeclareLocalRun(CLI::App& command);
AgentAction DeclareRuntime(CLI::App& command);

// What regatta-agent does without a command, and after `join`: connects to the server, and runs its
// benchmarks until it is stopped. With `remember`, later starts get these settings.
int Serve(const AgentSettings& settings, const std::optional<Endpoint>& token, bool remember = false);

}  // namespace regatta
