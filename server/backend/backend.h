#pragma once

#include <boost/asio/thread_pool.hpp>
#include <grpcpp/server_context.h>
#include <grpcpp/support/server_callback.h>

#include <chrono>
#include <filesystem>
#include <functional>

#include "base/rate_limiter.h"
#include "rpc/endpoint.h"
#include "server/backend/caller.h"
#include "server/backend/long_calls.h"
#include "server/backend/web_address.h"
#include "server/monitoring/server_metrics.h"
#include "server/store/database/database.h"

namespace regatta {

// What the parts of one server share. It outlives them.
struct Backend {
  store::Database& database;
  ServerMetrics& metrics;
  // Where calls to the store run, since gRPC's own threads must never block. Agents' streams have a pool of
  // their own, so that people get answers during a backlog.
  boost::asio::thread_pool& workers;
  boost::asio::thread_pool& stream_workers;
  LongCalls& long_calls;
  std::chrono::milliseconds lease;
  RateLimiter& rate_limiter;
  std::string id;         // A UUID, new at each start.
  Endpoint advertised;    // For tokens. It has no secret.
  std::string authority;  // The certificate of the CA that `advertised` names. Empty if it names none.
  WebAddress web;
  std::filesystem::path agent_archives;  // The folder of those that rented machines get.
};

// Empty if the call has no such header.
std::string AuthorizationOf(const grpc::ServerContextBase& context);

}  // namespace regatta
