#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/types/ids.h"
#include "regatta/v1/agent.pb.h"
#include "server/store/database/database.h"

namespace regatta::store {

// One connection of an agent. Once the agent opens a newer one, to any server, writes through this one are
// refused.
struct Session {
  AgentId agent;
  std::int64_t number = 0;
  // How long a run's lease, and the agent's being online, last without a heartbeat.
  std::chrono::milliseconds lease{};
  std::int64_t credential = 0;  // That it was opened with.
};

// As in Hello.
struct AgentProcess {
  std::string installation;
  std::chrono::nanoseconds uptime{};
};

// Stores the agent's description, and marks it online at the server with this UUID. Throws if another agent
// has its name.
// It also throws while another installation with the same identity is online.
Session OpenSession(Database& database, const v1::Agent& agent, const std::string& server,
                    std::chrono::milliseconds lease, const AgentProcess& process = {});

// Replaces what it can run, unless it has a newer session.
void UpdateRuntimes(Database& database, const Session& session, const v1::Agent& agent);

// Marks the agent offline, unless it has a newer session. Its lease runs on.
void CloseSession(Database& database, const Session& session);

// Empty `device` means the host and, without a reason, every device too. Throws kNotFound.
void SetDrained(Database& database, const std::string& name, const std::string& device,
                const std::optional<std::string>& reason);

// The agents of one server that are idle while work waits for them, or whose credential has just been
// revoked, or whose run is to be cancelled or is in a gang.
std::vector<AgentId> AgentsToWake(Database& database, const std::string& server);

}  // namespace regatta::store
