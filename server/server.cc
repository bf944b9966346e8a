#include "server/server.h"

#include <absl/cleanup/cleanup.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <prometheus/exposer.h>
#include <spdlog/spdlog.h>

#include "core/error.h"
#include "core/limits.h"
#include "grpc/health/v1/health.pb.h"
#include "rpc/channel.h"
#include "server/file_service.h"
#include "server/fleet_service.h"
#include "server/job_service.h"
#include "server/reaper.h"
#include "server/result_service.h"
#include "server/store/listener.h"
#include "server/store/migrate.h"
#include "server/switchboard.h"

namespace regatta {
namespace {

// Each holds at most one connection to the database.
constexpr std::size_t kWorkers = 8;

std::unique_ptr<prometheus::Exposer> Expose(const std::string& address,
                                            const std::shared_ptr<Metrics>& metrics) {
  try {
    auto exposer = std::make_unique<prometheus::Exposer>(address);
    exposer->RegisterCollectable(metrics);
    return exposer;
  } catch (const std::exception&) {
    throw Failed("cannot serve metrics on {}; is the port in use?", address);
  }
}

std::unique_ptr<grpc::Server> Listen(const std::string& address,
                                     std::initializer_list<grpc::Service*> services) {
  grpc::EnableDefaultHealthCheckService(true);
  std::ignore = grpc::health::v1::HealthCheckRequest::descriptor();  // Links it in, for reflection to serve.
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  builder.AddListeningPort(address, grpc::InsecureServerCredentials());
  const int keepalive = static_cast<int>(kKeepalive.count());
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT,
                             0);  // Or a second server would share the port silently.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, keepalive);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, keepalive);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, keepalive / 2);
  builder.SetMaxReceiveMessageSize(limits::kImportBytes);
  for (grpc::Service* service : services) builder.RegisterService(service);
  std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (!server) throw Failed("cannot listen on {}; is the port in use?", address);
  return server;
}

}  // namespace

void Serve(const ServerOptions& options, const std::function<void()>& wait) {
  RequireLoopback(options.listen);
  RequireLoopback(options.metrics_listen);
  store::Database database(options.database_url);
  if (const int applied = store::Migrate(database); applied > 0)
    spdlog::info("migrations applied: {}", applied);

  const auto metrics = std::make_shared<Metrics>(database);
  const auto exposer = Expose(options.metrics_listen, metrics);

  boost::asio::thread_pool workers(kWorkers);
  const Backend backend{
      .database = database, .metrics = *metrics, .workers = workers, .lease = options.lease};
  JobService jobs(backend);
  FleetService fleet(backend);
  ResultService results(backend);
  FileService files(backend);
  Switchboard switchboard(backend);
  const auto server = Listen(options.listen, {&jobs, &fleet, &results, &files, &switchboard});
  const absl::Cleanup drain = [&] {
    // Agents' streams never end by themselves, so the deadline is what ends them.
    server->Shutdown(std::chrono::system_clock::now() + std::chrono::milliseconds(200));
    workers.join();
  };

  const store::Listener listener(options.database_url, [&] { switchboard.Wake(); });
  const Reaper reaper(backend, options.telemetry_age, [&](bool healthy) {
    server->GetHealthCheckService()->SetServingStatus(healthy);
    if (healthy) switchboard.Wake();
  });
  spdlog::info("serving on {}, with metrics at http://{}/metrics", options.listen, options.metrics_listen);
  wait();
  spdlog::info("stopping");
}

}  // namespace regatta
