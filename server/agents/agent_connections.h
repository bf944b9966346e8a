#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "core/types/ids.h"
#include "regatta/v1/agent_service.grpc.pb.h"
#include "server/backend/backend.h"

namespace regatta {

class AgentSession;

// Takes agents' streams, and knows which agents are connected to this server. Any thread may call it.
class AgentConnections final : public v1::AgentService::CallbackService {
 public:
  explicit AgentConnections(const Backend& backend) : backend_(backend) {}

  grpc::ServerBidiReactor<v1::ConnectRequest, v1::ConnectResponse>* Connect(
      grpc::CallbackServerContext* context) override;

  void Add(const AgentId& agent, const std::shared_ptr<AgentSession>& session);
  void Remove(const AgentId& agent, const AgentSession* session);

  // Soon wakes the sessions that have something new to do. A burst of calls costs one query.
  void Wake();
  void Wake(const AgentId& agent);

  std::vector<AgentId> Backlogged();

 private:
  const Backend& backend_;
  std::atomic<bool> waking_ = false;
  std::mutex mutex_;
  // An agent has two sessions while its old, dead connection has not yet timed out.
  std::multimap<AgentId, std::shared_ptr<AgentSession>> sessions_;
};

}  // namespace regatta
