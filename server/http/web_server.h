#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "rpc/address.h"
#include "rpc/certificates.h"

namespace regatta {

// Answers HTTP GET requests, with TLS if the address needs it, from threads of its own.
class WebServer {
 public:
  struct Request {
    std::string_view path;
    std::string_view authorization;
    std::string peer;
  };
  struct Response {
    int status = 200;
    std::string text;
  };
  // It may block, and must not throw.
  using Handler = std::function<Response(const Request&)>;

  WebServer(const Address& address, const KeyPair& identity, Handler handler);
  ~WebServer();

 private:
  class Listener;

  std::unique_ptr<Listener> listener_;
};

}  // namespace regatta
