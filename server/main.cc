#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdlib>

#include "core/durations.h"
#include "core/error.h"
#include "rpc/channel.h"
#include "server/server.h"
#include "system/program.h"

namespace regatta {
namespace {

int Main(int argc, char** argv) {
  ServerOptions options{.listen = fmt::format("127.0.0.1:{}", kDefaultPort),
                        .metrics_listen = fmt::format("127.0.0.1:{}", kDefaultMetricsPort)};
  std::string lease = "30s";
  CLI::App app("Regatta's scheduler and API. Several may share one database.", "regatta-server");
  app.set_version_flag("--version", REGATTA_VERSION);
  app.add_option("--database-url", options.database_url, "PostgreSQL, as in postgresql://user@host/regatta")
      ->envname("REGATTA_DATABASE_URL")
      ->required();
  app.add_option("--listen", options.listen, "Where clients and agents connect")->capture_default_str();
  app.add_option("--metrics-listen", options.metrics_listen, "Where /metrics is served")
      ->capture_default_str();
  app.add_option("--lease", lease, "How long a silent agent keeps its run")
      ->envname("REGATTA_LEASE")
      ->capture_default_str();
  int telemetry_days = 90;
  app.add_option("--telemetry-days", telemetry_days,
                 "How long runs keep their curves; 0 is for ever. Results always stay")
      ->envname("REGATTA_TELEMETRY_DAYS")
      ->check(CLI::Range(0, 36500))
      ->capture_default_str();
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  options.telemetry_age = std::chrono::days(telemetry_days);
  options.lease = std::chrono::ceil<std::chrono::milliseconds>(ParseDuration(lease));
  if (options.lease < std::chrono::seconds(1)) throw Invalid("the lease must be at least 1s");
  setenv("PGCONNECT_TIMEOUT", "10", /*overwrite=*/0);
  setenv("PGCLIENTENCODING", "UTF8", /*overwrite=*/1);

  // Blocked before any thread starts, so that only sigwait sees them.
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGINT);
  sigaddset(&stop_signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);
  Serve(options, [&] {
    int received = 0;
    sigwait(&stop_signals, &received);
  });
  return 0;
}

}  // namespace
}  // namespace regatta

int main(int argc, char** argv) {
  spdlog::set_default_logger(spdlog::stderr_color_mt("server"));
  return regatta::RunProgram([&] { return regatta::Main(argc, argv); },
                             [](std::string_view message) { spdlog::critical("{}", message); });
}
