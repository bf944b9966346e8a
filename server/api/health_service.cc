#include "server/api/health_service.h"

#include <optional>
#include <utility>

#include "grpc/health/v1/health.pb.h"

namespace regatta {

// Its members are guarded by the service's mutex. It deletes itself when gRPC has finished with it.
class HealthService::Call final : public RawReactor {
 public:
  Call(HealthService& service, bool watch) : service_(service) {
    const std::scoped_lock lock(service_.mutex_);
    if (watch) {
      service_.watchers_.insert(this);
      SendChange();
    } else {
      finished_ = true;
      StartWriteAndFinish(Serialize(), {}, grpc::Status::OK);
    }
  }

  void SendChange() {
    if (writing_ || finished_ || sent_ == service_.serving_) return;
    writing_ = true;
    StartWrite(Serialize());
  }

 private:
  const grpc::ByteBuffer* Serialize() {
    using Response = grpc::health::v1::HealthCheckResponse;
    Response response;
    response.set_status(service_.serving_ ? Response::SERVING : Response::NOT_SERVING);
    sent_ = service_.serving_;
    return &(bytes_ = ToBytes(response.SerializeAsString()));
  }

  void OnWriteDone(bool ok) override {
    const std::scoped_lock lock(service_.mutex_);
    writing_ = false;
    if (ok) SendChange();
  }

  void OnCancel() override {
    {
      const std::scoped_lock lock(service_.mutex_);
      service_.watchers_.erase(this);
      if (std::exchange(finished_, true)) return;
    }
    Finish(grpc::Status::CANCELLED);
  }

  void OnDone() override { delete this; }

  HealthService& service_;
  grpc::ByteBuffer bytes_;
  std::optional<bool> sent_;
  bool writing_ = false;
  bool finished_ = false;
};

HealthService::HealthService() {
  AddRawMethod("/grpc.health.v1.Health/Check",
               [this](grpc::CallbackServerContext*) { return new Call(*this, /*watch=*/false); });
  AddRawMethod("/grpc.health.v1.Health/Watch",
               [this](grpc::CallbackServerContext*) { return new Call(*this, /*watch=*/true); });
}

bool HealthService::serving() const {
  const std::scoped_lock lock(mutex_);
  return serving_;
}

void HealthService::SetServing(bool serving) {
  const std::scoped_lock lock(mutex_);
  serving_ = serving;
  for (Call* watcher : watchers_) watcher->SendChange();
}

}  // namespace regatta
