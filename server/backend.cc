#include "server/backend.h"

#include <spdlog/spdlog.h>

#include <boost/asio/post.hpp>

#include "rpc/status.h"

namespace regatta {

std::string AuthorizationOf(const grpc::CallbackServerContext& context) {
  const auto header = context.client_metadata().find("authorization");
  return header == context.client_metadata().end()
             ? ""
             : std::string(header->second.data(), header->second.size());
}

grpc::ServerUnaryReactor* Backend::Answer(grpc::CallbackServerContext* context, Need need,
                                          std::function<void(const Caller&)> handler) const {
  grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
  boost::asio::post(workers, [this, context, need, reactor, handler = std::move(handler)] {
    grpc::Status status;
    try {
      handler(Caller(database, AuthorizationOf(*context), context->peer(), need));
    } catch (const std::exception& error) {
      status = ToStatus(error);
      if (status.error_code() == grpc::INTERNAL) spdlog::error("a call failed: {}", error.what());
    }
    reactor->Finish(status);
  });
  return reactor;
}

}  // namespace regatta
