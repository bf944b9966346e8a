#pragma once

#include <optional>
#include <string>

#include "agent/settings/settings.h"
#include "rpc/endpoint.h"

namespace regatta {

// The secret that the agent's id comes from. It is made on first use.
std::string IdentityOf(const AgentSettings& settings);

// As in Hello.
std::string InstallationOf(const AgentSettings& settings);

// The agent's name, as results show it.
std::string NameOf(const AgentSettings& settings);

// Returns the server's endpoint with this agent's own credential. A saved credential is used if it is still
// valid, and otherwise the token is exchanged for a new one. An agent on the same machine as a local stack
// needs no token, because it can make one with the owner's credential.
Endpoint Enrol(const AgentSettings& settings, std::optional<Endpoint> token);

}  // namespace regatta
