#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

#include <functional>
#include <memory>
#include <stop_token>

#include "base/error.h"
#include "rpc/endpoint.h"

namespace regatta {

// Opens a channel to the endpoint's current server. Each channel has its own connection, so that it inherits
// no earlier channel's backoff. If the endpoint has a fingerprint but not yet the CA's certificate, this
// blocks to fetch it, and throws if it does not match.
std::shared_ptr<grpc::Channel> Dial(Endpoint& endpoint);

// For another program's service on this machine.
std::shared_ptr<grpc::Channel> DialLoopback(std::string address);

// Gives a call the endpoint's secret.
void Sign(grpc::ClientContext& context, const Endpoint& endpoint);

// Blocking calls that throw Error. Each goes to the first server that takes a connection, and waits its turn
// if it is throttled. One that may have arrived is not sent again: after kUnavailable the next dials another
// server.
class Connection {
 public:
  explicit Connection(Endpoint endpoint) : endpoint_(std::move(endpoint)) {}

  const Endpoint& endpoint() const { return endpoint_; }

  template <typename Stub, typename Request, typename Response>
  Response Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                const Request& request, const std::stop_token& stop = {}) {
    Response response;
    Send([&](grpc::ClientContext& context) { return (Stub(channel_).*method)(&context, request, &response); },
         stop);
    return response;
  }

 private:
  void Connect();
  void Send(const std::function<grpc::Status(grpc::ClientContext&)>& call, const std::stop_token& stop);
  Error Explain(const grpc::Status& status);

  Endpoint endpoint_;
  std::shared_ptr<grpc::Channel> channel_;
};

}  // namespace regatta
