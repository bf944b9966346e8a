#include "agent/link/stream.h"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>
#include <grpcpp/channel.h>

#include "regatta/v1/agent_service.grpc.pb.h"
#include "rpc/connection.h"
#include "rpc/status.h"

namespace regatta {
namespace {

class GrpcStream final : public Stream,
                         private grpc::ClientBidiReactor<v1::ConnectRequest, v1::ConnectResponse> {
 public:
  GrpcStream(boost::asio::io_context& io, Endpoint& server, Handlers handlers)
      : work_(io.get_executor()),
        handlers_(std::move(handlers)),
        stub_(v1::AgentService::NewStub(Dial(server))) {
    Sign(context_, server);
    stub_->async()->Connect(&context_, this);
    AddHold();  // Reads and writes start outside gRPC's callbacks, and the call must stay alive between them.
    StartRead(&response_);
    StartCall();
  }

  bool writable() const override { return reading_ && !writing_; }

  void Write(v1::ConnectRequest request) override {
    writing_ = true;
    request_ = std::move(request);
    StartWrite(&request_);
  }

  void Cancel() override { context_.TryCancel(); }

 private:
  void OnReadDone(bool ok) override {
    boost::asio::post(work_.get_executor(), [this, ok] {
      reading_ = ok;
      if (ok) handlers_.on_message(response_);
      ok ? StartRead(&response_) : RemoveHold();
    });
  }

  // After a failed write the read fails too, and brings the server's status.
  void OnWriteDone(bool ok) override {
    boost::asio::post(work_.get_executor(), [this, ok] {
      writing_ = !ok;
      if (writable()) handlers_.on_writable();
    });
  }

  void OnDone(const grpc::Status& status) override {
    const Error why = status.ok() ? Unavailable("the server hung up") : ToError(status);
    boost::asio::post(work_.get_executor(), [on_closed = handlers_.on_closed, why] { on_closed(why); });
  }

  boost::asio::executor_work_guard<boost::asio::io_context::executor_type> work_;
  Handlers handlers_;
  std::unique_ptr<v1::AgentService::Stub> stub_;
  grpc::ClientContext context_;
  v1::ConnectRequest request_;
  v1::ConnectResponse response_;
  bool reading_ = true;
  bool writing_ = false;
};

}  // namespace

std::unique_ptr<Stream> Stream::Open(boost::asio::io_context& io, Endpoint& server, Handlers handlers) {
  return std::make_unique<GrpcStream>(io, server, std::move(handlers));
}

}  // namespace regatta
