#pragma once

#include <optional>
#include <string>

#include "agent/settings/settings.h"
#include "rpc/endpoint.h"

namespace regatta {

// The secret that the agent's id comes from. It is made on first use.
std::string IdentityOf(const AgentSettings& settings);

// Its name in results.
std::string NameOf(const AgentSettings& settings);

// The server, with this agent's own credential: the one that it has, if that still holds, or else one traded
// for the token. Beside a local stack it needs no token, since the owner's credential can make one.
Endpoint Enrol(const AgentSettings& settings, std::optional<Endpoint> token);

}  // namespace regatta
