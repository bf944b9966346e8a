#include "server/backend/backend.h"

#include <boost/asio/post.hpp>
#include <spdlog/spdlog.h>

#include "rpc/status.h"

namespace regatta {

std::string AuthorizationOf(const grpc::CallbackServerContext& context) {
  const auto header = context.client_metadata().find("authorization");
  return header == context.client_metadata().end()
             ? ""
             : std::string(header->second.data(), header->second.size());
}

grpc::ServerUnaryReactor* Backend::Answer(grpc::CallbackServerContext* context, const char* method,
                                          Permission permission,
                                          std::function<void(const Caller&)> handler) const {
  grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
  boost::asio::post(workers, [this, context, method, permission, start = std::chrono::steady_clock::now(),
                              reactor, handler = std::move(handler)] {
    grpc::Status status;
    try {
      handler(Caller(*this, AuthorizationOf(*context), context->peer(), permission));
    } catch (const std::exception& error) {
      status = ToStatus(error);
      if (status.error_code() == grpc::INTERNAL) spdlog::error("a call failed: {}", error.what());
    }
    metrics.TimeCall(method, status.error_code(), std::chrono::steady_clock::now() - start);
    reactor->Finish(status);
  });
  return reactor;
}

}  // namespace regatta
