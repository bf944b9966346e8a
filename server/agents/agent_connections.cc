#include "server/agents/agent_connections.h"

#include <boost/asio/post.hpp>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "server/agents/agent_session.h"
#include "server/store/fleet/agents.h"

namespace regatta {

grpc::ServerBidiReactor<v1::ConnectRequest, v1::ConnectResponse>* AgentConnections::Connect(
    grpc::CallbackServerContext* context) {
  return AgentSession::Start(backend_, *this, *context);
}

void AgentConnections::Add(const AgentId& agent, const std::shared_ptr<AgentSession>& session) {
  const std::scoped_lock lock(mutex_);
  sessions_.emplace(agent, session);
}

void AgentConnections::Remove(const AgentId& agent, const AgentSession* session) {
  const std::scoped_lock lock(mutex_);
  const auto [first, last] = sessions_.equal_range(agent);
  const auto found =
      std::find_if(first, last, [&](const auto& entry) { return entry.second.get() == session; });
  if (found != last) sessions_.erase(found);
}

std::vector<AgentId> AgentConnections::Backlogged() {
  const std::scoped_lock lock(mutex_);
  std::vector<AgentId> agents;
  for (const auto& [agent, session] : sessions_) {
    if (session->Backlogged()) agents.push_back(agent);
  }
  return agents;
}

void AgentConnections::Wake(const AgentId& agent) {
  const std::scoped_lock lock(mutex_);
  for (auto [each, last] = sessions_.equal_range(agent); each != last; ++each) each->second->Wake();
}

void AgentConnections::Wake() {
  if (waking_.exchange(true)) return;
  boost::asio::post(backend_.workers, [this] {
    waking_ = false;
    try {
      for (const AgentId& agent : store::AgentsToWake(backend_.database, backend_.id)) Wake(agent);
    } catch (const std::exception& error) {
      spdlog::warn("cannot look for work: {}", error.what());
    }
  });
}

}  // namespace regatta
