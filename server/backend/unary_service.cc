#include "server/backend/unary_service.h"

#include <boost/asio/post.hpp>
#include <grpcpp/support/proto_buffer_reader.h>
#include <spdlog/spdlog.h>

#include <chrono>
#include <optional>

#include "base/error.h"
#include "core/types/limits.h"
#include "rpc/status.h"

namespace regatta {
namespace {

// One call. It deletes itself when gRPC has finished with it.
class UnaryCall final : public RawReactor {
 public:
  UnaryCall(const Backend& backend, const std::string& name, const UnaryService::Method& method,
            grpc::CallbackServerContext& context)
      : backend_(backend), name_(name), method_(method), context_(context) {
    boost::asio::post(backend_.workers, [this] { Authenticate(); });
  }

 private:
  void Authenticate() {
    try {
      caller_.emplace(backend_, AuthorizationOf(context_), context_.peer(), method_.permission);
    } catch (const std::exception& error) {
      Fail(error);
      return;
    }
    StartRead(&bytes_);
  }

  void OnReadDone(bool ok) override {
    if (!ok || !caller_) {
      Fail(Invalid("the call has no request"));
      return;
    }
    const auto answer = [this, &caller = *caller_] { Answer(caller); };
    if (method_.length == CallLength::kLong) {
      backend_.long_calls.Post(caller_->credential().id(), answer);
    } else {
      boost::asio::post(backend_.workers, answer);
    }
  }

  std::unique_ptr<google::protobuf::Message> ParseRequest() {
    // A parsed message can take fifty times its size, so those who may only read get little room.
    const bool only_reads =
        method_.permission == Permission::kView || method_.permission == Permission::kAnyCredential;
    if (only_reads && bytes_.Length() > 2 * limits::kSpecBytes)
      throw Invalid("a request to {} may have {} bytes", name_, 2 * limits::kSpecBytes);
    std::unique_ptr<google::protobuf::Message> request(method_.request->New());
    grpc::ProtoBufferReader reader(&bytes_);
    if (!request->ParseFromZeroCopyStream(&reader))
      throw Invalid("the request is not a {}", request->GetTypeName());
    return request;
  }

  void Answer(const Caller& caller) {
    try {
      const std::unique_ptr<google::protobuf::Message> response(method_.response->New());
      if (method_.length == CallLength::kLong && context_.IsCancelled())
        throw Unavailable("the caller gave up");
      method_.handler(caller, *ParseRequest(), *response);
      bytes_ = ToBytes(response->SerializeAsString());
    } catch (const std::exception& error) {
      Fail(error);
      return;
    }
    Count(grpc::StatusCode::OK);
    StartWriteAndFinish(&bytes_, {}, grpc::Status::OK);
  }

  void Fail(const std::exception& error) {
    const grpc::Status status = ToStatus(error);
    if (status.error_code() == grpc::INTERNAL) spdlog::error("a call failed: {}", error.what());
    Count(status.error_code());
    Finish(status);
  }

  void Count(grpc::StatusCode code) const {
    backend_.metrics.TimeCall(name_.c_str(), code, std::chrono::steady_clock::now() - start_);
  }

  void OnDone() override { delete this; }

  const Backend& backend_;
  const std::string& name_;
  const UnaryService::Method& method_;
  grpc::CallbackServerContext& context_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::optional<Caller> caller_;
  grpc::ByteBuffer bytes_;  // The request, and later the response.
};

}  // namespace

void UnaryService::Add(Method method) {
  const google::protobuf::Descriptor* request = method.request->GetDescriptor();
  // A request may be defined beside the types that it shares with other code, but a response never is.
  const google::protobuf::FileDescriptor& file = *method.response->GetDescriptor()->file();
  if (file.service_count() != 1) throw Failed("{} does not define exactly one service", file.name());
  const google::protobuf::ServiceDescriptor& service = *file.service(0);
  for (int i = 0; i < service.method_count(); ++i) {
    if (service.method(i)->input_type() != request) continue;
    const std::string name(service.method(i)->name());
    AddRawMethod(fmt::format("/{}/{}", service.full_name(), name),
                 [this, name, method = std::move(method)](grpc::CallbackServerContext* context) {
                   return new UnaryCall(backend_, name, method, *context);
                 });
    return;
  }
  throw Failed("{} has no method that takes a {}", service.full_name(), request->name());
}

}  // namespace regatta
