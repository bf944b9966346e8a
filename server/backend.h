#pragma once

#include <grpcpp/server_context.h>
#include <grpcpp/support/server_callback.h>

#include <boost/asio/thread_pool.hpp>
#include <chrono>
#include <functional>

#include "server/metrics.h"
#include "server/store/database.h"

namespace regatta {

// What the parts of one server share. It outlives them.
struct Backend {
  store::Database& database;
  Metrics& metrics;
  // Where calls to the store run, since gRPC's own threads must never block.
  boost::asio::thread_pool& workers;
  std::chrono::milliseconds lease;

  // Answers a unary call from a worker, with the status of whatever the handler throws.
  grpc::ServerUnaryReactor* Answer(grpc::CallbackServerContext* context, std::function<void()> handler) const;
};

}  // namespace regatta
