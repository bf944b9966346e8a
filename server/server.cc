#include "server/server.h"

#include <absl/cleanup/cleanup.h>
#include <boost/asio/ip/host_name.hpp>
#include <fmt/ranges.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <spdlog/spdlog.h>

#include <atomic>

#include "base/error.h"
#include "core/types/http_url.h"
#include "core/types/limits.h"
#include "rpc/address.h"
#include "server/agents/agent_connections.h"
#include "server/api/access_service.h"
#include "server/api/file_service.h"
#include "server/api/finding_service.h"
#include "server/api/fleet_service.h"
#include "server/api/health_service.h"
#include "server/api/housekeeping_service.h"
#include "server/api/job_service.h"
#include "server/api/reflection.h"
#include "server/api/rental_service.h"
#include "server/api/result_service.h"
#include "server/api/schedule_service.h"
#include "server/api/webhook_service.h"
#include "server/duties/duties.h"
#include "server/duties/lease_expiry.h"
#include "server/http/routes.h"
#include "server/http/web_server.h"
#include "server/store/access/authority.h"
#include "server/store/access/reader.h"
#include "server/store/database/listener.h"
#include "server/store/database/migrate.h"
#include "server/store/database/pooler.h"
#include "server/store/results/metric_definitions.h"
#include "system/uuid.h"

namespace regatta {
namespace {

// Each holds at most one connection to the database.
constexpr std::size_t kWorkers = 4;
constexpr std::size_t kStreamWorkers = 8;

std::unique_ptr<grpc::Server> Listen(const std::vector<std::string>& addresses, const Identity& identity,
                                     const Backend& backend, std::initializer_list<grpc::Service*> services) {
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  GuardReflection(backend, builder);
  grpc::SslServerCredentialsOptions tls;
  tls.pem_key_cert_pairs.push_back({identity.pair.key, identity.pair.certificate});
  for (const std::string& text : addresses) {
    const Address address(text);
    builder.AddListeningPort(
        address.text(), address.tls ? grpc::SslServerCredentials(tls) : grpc::InsecureServerCredentials());
  }
  const int keepalive = static_cast<int>(kKeepalive.count());
  // A second server would otherwise share the port silently.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, keepalive);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, keepalive);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, keepalive / 2);
  // Each connection keeps a buffer of this size, which is 16 KiB by default.
  builder.AddChannelArgument(GRPC_ARG_TSI_MAX_FRAME_SIZE, 2048);
  builder.SetMaxReceiveMessageSize(limits::kImportBytes);
  for (grpc::Service* service : services) builder.RegisterService(service);
  std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (!server) throw Failed("cannot listen on {}; is the port in use?", fmt::join(addresses, " and "));
  return server;
}

WebAddress AddressOfPages(const ServerOptions& options, const Endpoint& advertised) {
  if (!options.web_url.empty())
    return {.url = options.web_url, .is_shared = !HttpUrl(options.web_url).loopback()};
  Address address(options.metrics_listen);
  if (!address.loopback()) {
    const Address named = ParseAddresses(advertised.address).at(0);
    if (!named.loopback() && (address.wildcard() || !options.advertise.empty())) address.host = named.host;
    if (address.wildcard()) address.host = boost::asio::ip::host_name();
  }
  // No browser trusts Regatta's own CA.
  return {.url = ParseWebUrl(fmt::format("{}://{}", address.tls ? "https" : "http", address.text())),
          .is_shared = !address.loopback() && !options.tls.certificate.empty()};
}

}  // namespace

Endpoint Advertised(const ServerOptions& options, const Identity& identity) {
  const auto secure =
      std::ranges::find_if(options.listen, [](const std::string& text) { return Address(text).tls; });
  Address address(secure != options.listen.end() ? *secure : options.listen.at(0));
  if (address.wildcard()) address.host = boost::asio::ip::host_name();
  const std::vector<Address> named =
      options.advertise.empty() ? std::vector{address} : ParseAddresses(options.advertise);
  if (!address.tls && !std::ranges::all_of(named, &Address::loopback))
    throw Invalid("--advertise needs an address beyond loopback to --listen on");
  return {.address = JoinAddresses(named),
          .fingerprint = secure != options.listen.end() ? identity.fingerprint : Endpoint::kPlain};
}

void PrepareDatabase(store::Database& database) {
  store::RequireSessionPerConnection(database.url());
  store::RequirePrivateConnection(database);
  if (const int applied = store::Migrate(database); applied > 0)
    spdlog::info("migrations applied: {}", applied);
  store::StoreMetricDefinitions(database);
}

void Serve(const ServerOptions& options, const std::function<void()>& wait) {
  store::Database database(options.database_url);
  PrepareDatabase(database);
  const Identity identity(options.tls, database);
  if (!options.reader_password.empty()) store::SetUpReader(database, options.reader_password);
  const std::string id = RandomUuid();
  ServerMetrics metrics(database, id);
  RateLimiter rate_limiter(options.calls_per_second);

  boost::asio::thread_pool workers(kWorkers);
  boost::asio::thread_pool stream_workers(kStreamWorkers);
  LongCalls long_calls;
  const Endpoint advertised = Advertised(options, identity);
  const Backend backend{.database = database,
                        .metrics = metrics,
                        .workers = workers,
                        .stream_workers = stream_workers,
                        .long_calls = long_calls,
                        .lease = options.lease,
                        .rate_limiter = rate_limiter,
                        .id = id,
                        .advertised = advertised,
                        .authority = identity.authority,
                        .web = AddressOfPages(options, advertised),
                        .agent_archives = options.agent_archives};
  HealthService health;
  const Address web_address(options.metrics_listen);
  // A proxy in front of the pages would pass requests for /metrics on too.
  Routes routes(backend, /*metrics_need_token=*/web_address.tls || !options.web_url.empty(),
                [&] { return health.serving(); });
  auto web =
      std::make_unique<WebServer>(web_address, identity.pair, std::bind_front(&Routes::Answer, &routes));

  const auto jobs = MakeJobService(backend);
  const auto fleet = MakeFleetService(backend);
  const auto results = MakeResultService(backend);
  const auto files = MakeFileService(backend);
  const auto access = MakeAccessService(backend);
  const auto schedules = MakeScheduleService(backend);
  const auto findings = MakeFindingService(backend);
  const auto webhooks = MakeWebhookService(backend);
  const auto housekeeping = MakeHousekeepingService(backend);
  const auto rentals = MakeRentalService(backend);
  AgentConnections connections(backend);
  const auto server =
      Listen(options.listen, identity, backend,
             {jobs.get(), fleet.get(), results.get(), files.get(), access.get(), schedules.get(),
              findings.get(), webhooks.get(), housekeeping.get(), rentals.get(), &connections, &health});
  const absl::Cleanup drain = [&] {
    // Agents' streams never end by themselves, so the deadline is what ends them.
    server->Shutdown(std::chrono::system_clock::now() + std::chrono::milliseconds(200));
    web.reset();  // It waits for the pages that the workers are making.
    workers.join();
    stream_workers.join();
    long_calls.Join();
  };

  store::Listener listener(options.database_url, [&](const AgentId& agent) {
    agent.value.empty() ? connections.Wake() : connections.Wake(agent);
  });
  std::atomic<bool> leases_checked = false;
  const LeaseExpiry lease_expiry(backend, connections, options.telemetry_age, [&](bool answered) {
    leases_checked = answered;
    health.SetServing(answered);
    if (answered) connections.Wake();
  });
  const Duty watch = StartDatabaseWatch(database, listener,
                                        [&](bool answers) { health.SetServing(answers && leases_checked); });
  const Duty ticks = StartScheduleTicks(database);
  const Duty regressions = StartRegressionChecks(database);
  const Duty deliveries = StartWebhookDeliveries(database, backend.web.url);
  const Duty renting = StartRentals(backend);
  const Duty memory = StartMemoryTrimming();
  spdlog::info("serving on {}, with pages at {} and metrics at {}://{}/metrics",
               fmt::join(options.listen, " and "), backend.web.url, web_address.tls ? "https" : "http",
               web_address.text());
  wait();
  spdlog::info("stopping");
}

}  // namespace regatta
