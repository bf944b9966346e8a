#include "server/backend.h"

#include <spdlog/spdlog.h>

#include <boost/asio/post.hpp>

#include "rpc/status.h"

namespace regatta {

grpc::ServerUnaryReactor* Backend::Answer(grpc::CallbackServerContext* context,
                                          std::function<void()> handler) const {
  grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
  boost::asio::post(workers, [reactor, handler = std::move(handler)] {
    grpc::Status status;
    try {
      handler();
    } catch (const std::exception& error) {
      status = ToStatus(error);
      if (status.error_code() == grpc::INTERNAL) spdlog::error("a call failed: {}", error.what());
    }
    reactor->Finish(status);
  });
  return reactor;
}

}  // namespace regatta
