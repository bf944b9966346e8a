#pragma once

#include <grpcpp/grpcpp.h>
#include <grpcpp/impl/service_type.h>

#include <deque>
#include <functional>
#include <string>

namespace regatta {

using RawReactor = grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>;

// A gRPC service whose methods decide for themselves when to read a request. gRPC inflates and parses a unary
// request before its handler is called. So each method here is registered as a stream of bytes, which looks
// the same to a client.
class RawService : public grpc::Service {
 protected:
  // `path` is as in "/grpc.health.v1.Health/Check".
  void AddRawMethod(std::string path, std::function<RawReactor*(grpc::CallbackServerContext*)> start);

 private:
  std::deque<std::string> paths_;  // gRPC keeps pointers to them.
};

grpc::ByteBuffer ToBytes(const std::string& serialized);

}  // namespace regatta
