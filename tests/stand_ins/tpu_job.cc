// Stands in for a job on a TPU v2 or v3: `tpu_job CHIPS SECONDS` serves libtpu's metrics for that long. Each
// chip is 80% busy, and each of its two cores holds 1 GiB.

#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <cstdlib>
#include <thread>

#include "tpu/metrics_service.grpc.pb.h"

namespace {

namespace libtpu = tpu::monitoring::runtime;

class Metrics final : public libtpu::RuntimeMetricService::Service {
 public:
  explicit Metrics(int chips) : chips_(chips) {}

  grpc::Status GetRuntimeMetric(grpc::ServerContext* /*context*/, const libtpu::Question* question,
                                libtpu::Answer* answer) override {
    const bool memory = question->metric() == "tpu.runtime.hbm.memory.usage.bytes";
    if (!memory && question->metric() != "tpu.runtime.tensorcore.dutycycle.percent")
      return {grpc::NOT_FOUND, ""};
    for (int device = 0; device < (memory ? 2 * chips_ : chips_); ++device) {
      auto& point = *answer->mutable_metric()->add_points();
      point.mutable_key()->mutable_value()->set_device(device);
      memory ? point.mutable_gauge()->set_whole(1 << 30) : point.mutable_gauge()->set_real(80);
    }
    return grpc::Status::OK;
  }

 private:
  int chips_;
};

}  // namespace

int main(int argc, char** argv) {
  const char* port = std::getenv("TPU_RUNTIME_METRICS_PORTS");
  if (argc != 3 || port == nullptr) return 2;
  Metrics metrics(std::stoi(argv[1]));
  const auto server =
      grpc::ServerBuilder()
          .AddListeningPort(std::string("127.0.0.1:") + port, grpc::InsecureServerCredentials())
          .RegisterService(&metrics)
          .BuildAndStart();
  std::this_thread::sleep_for(std::chrono::seconds(std::stoi(argv[2])));
  server->Shutdown(std::chrono::system_clock::now());
  return 0;
}
