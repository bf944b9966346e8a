#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

#include <memory>
#include <stop_token>

#include "core/error.h"
#include "rpc/endpoint.h"

namespace regatta {

// A channel with a connection of its own, so that it inherits no earlier channel's backoff. If the endpoint
// has a fingerprint and not yet the certificate, this blocks to get that from the server, and throws if it is
// another.
std::shared_ptr<grpc::Channel> Dial(Endpoint& endpoint);

// For another program's service on this machine.
std::shared_ptr<grpc::Channel> DialLoopback(std::string address);

// Gives a call the endpoint's secret.
void Sign(grpc::ClientContext& context, const Endpoint& endpoint);

// Blocking calls that throw Error. After kUnavailable the next one dials afresh.
class Connection {
 public:
  explicit Connection(Endpoint endpoint) : endpoint_(std::move(endpoint)) {}

  const Endpoint& endpoint() const { return endpoint_; }

  template <typename Stub, typename Request, typename Response>
  Response Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                const Request& request, const std::stop_token& stop = {}) {
    if (!channel_) channel_ = Dial(endpoint_);
    grpc::ClientContext context;
    context.set_deadline(std::chrono::system_clock::now() + std::chrono::minutes(1));
    Sign(context, endpoint_);
    const std::stop_callback cancel(stop, [&] { context.TryCancel(); });
    Response response;
    if (const grpc::Status status = (Stub(channel_).*method)(&context, request, &response); !status.ok())
      throw Explain(status);
    return response;
  }

 private:
  Error Explain(const grpc::Status& status);

  Endpoint endpoint_;
  std::shared_ptr<grpc::Channel> channel_;
};

}  // namespace regatta
