#pragma once

#include <functional>
#include <memory>

#include "rpc/address.h"
#include "rpc/certificates.h"
#include "server/http/messages.h"

namespace regatta {

// Answers HTTP requests, with TLS if the address needs it, from threads of its own.
class WebServer {
 public:
  // It may block briefly, and must not throw.
  using Handler = std::function<void(const HttpRequest&, const HttpReply&)>;

  WebServer(const Address& address, const KeyPair& identity, Handler handler);
  // Waits until every request that the handler was given has had its reply.
  ~WebServer();

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace regatta
