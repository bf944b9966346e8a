#include "server/backend/raw_service.h"

#include <grpcpp/impl/server_callback_handlers.h>

#include <utility>

namespace regatta {

void RawService::AddRawMethod(std::string path,
                              std::function<RawReactor*(grpc::CallbackServerContext*)> start) {
  using Handler = grpc::internal::CallbackBidiHandler<grpc::ByteBuffer, grpc::ByteBuffer>;
  // These are the calls that gRPC's generated code makes for a raw streaming method.
  AddMethod(new grpc::internal::RpcServiceMethod(paths_.emplace_back(std::move(path)).c_str(),
                                                 grpc::internal::RpcMethod::BIDI_STREAMING, nullptr));
  MarkMethodRawCallback(static_cast<int>(paths_.size()) - 1, new Handler(std::move(start)));
}

grpc::ByteBuffer ToBytes(const std::string& serialized) {
  const grpc::Slice slice(serialized);
  return {&slice, 1};
}

}  // namespace regatta
