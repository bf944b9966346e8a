#pragma once

#include <boost/asio/io_context.hpp>

#include <functional>
#include <memory>
#include <string>

#include "base/error.h"
#include "regatta/v1/agent_service.pb.h"
#include "rpc/endpoint.h"

namespace regatta {

// One connection to the server, with gRPC's callbacks moved to the io_context's thread.
class Stream {
 public:
  struct Handlers {
    std::function<void(const v1::ConnectResponse&)> on_message;
    std::function<void()> on_writable;
    // The last call. The Stream must live until it, and may be destroyed in it.
    std::function<void(const Error& why)> on_closed;
  };

  static std::unique_ptr<Stream> Open(boost::asio::io_context& io, Endpoint& server, Handlers handlers);
  virtual ~Stream() = default;

  // There is no outbox: one message is in flight, and the owner chooses the next when it is writable again.
  virtual bool writable() const = 0;
  virtual void Write(v1::ConnectRequest request) = 0;

  // Ends the stream. on_closed is called later.
  virtual void Cancel() = 0;
};

}  // namespace regatta
