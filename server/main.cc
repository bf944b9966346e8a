#include <CLI/CLI.hpp>
#include <absl/strings/ascii.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdlib>

#include "base/durations.h"
#include "base/error.h"
#include "core/types/http_url.h"
#include "rpc/address.h"
#include "server/api/access_service.h"
#include "server/rentals/agent_archives.h"
#include "server/server.h"
#include "server/store/access/audit.h"
#include "server/store/housekeeping/backup.h"
#include "spec/token_options.h"
#include "system/home.h"
#include "system/program.h"

namespace regatta {
namespace {

void PrintToken(store::Database& database, const Endpoint& server, const TokenOptions& options) {
  v1::CreateTokenRequest request;
  options.Fill(request);
  const v1::CreateTokenResponse made = MakeToken(database, server, request);
  v1::AuditEntry entry;
  entry.set_actor("regatta-server");
  entry.set_action("create-token");
  entry.set_detail(DescribeToken(made.credential()));
  store::AddAuditEntry(database, entry);
  options.file().empty() ? fmt::println("{}", made.token())
                         : Endpoint::Parse(made.token()).Save(options.file());
}

// Each agent takes a descriptor, and the usual soft limit is 1,024.
void AllowManyConnections() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::min<rlim_t>(files.rlim_max, 1 << 20);
  if (setrlimit(RLIMIT_NOFILE, &files) != 0) spdlog::warn("cannot raise the limit on open files");
}

// A Kubernetes secret that is made from a file keeps the file's last newline.
void TrimLineEnd(const std::string& variable) {
  std::string value = EnvironmentVariable(variable.c_str());
  if (!value.ends_with('\n')) return;
  value.erase(value.find_last_not_of("\r\n") + 1);
  setenv(variable.c_str(), value.c_str(), /*overwrite=*/1);
}

int Main(int argc, char** argv) {
  ServerOptions options{.listen = {fmt::format("127.0.0.1:{}", kDefaultPort)},
                        .metrics_listen = fmt::format("127.0.0.1:{}", kDefaultMetricsPort),
                        .agent_archives = UsualAgentArchives()};
  std::string lease = "30s";
  CLI::App app("Regatta's scheduler and API. Several may share one database.", "regatta-server");
  app.set_version_flag("--version", REGATTA_VERSION);
  app.add_option("--database-url", options.database_url, "PostgreSQL, as in postgresql://user@host/regatta")
      ->envname("REGATTA_DATABASE_URL")
      ->required();
  app.add_option("--listen", options.listen,
                 "Where clients and agents connect: with TLS, unless it is loopback. May be repeated")
      ->envname("REGATTA_LISTEN")
      ->allow_extra_args(false)
      ->delimiter(',')
      ->capture_default_str();
  app.add_option(
         "--advertise", options.advertise,
         "The address that tokens carry, or every server's with commas between them (default: its own)")
      ->envname("REGATTA_ADVERTISE");
  CLI::Option* certificate = app.add_option("--tls-cert", options.tls.certificate,
                                            "Your own certificate, instead of one from Regatta's CA")
                                 ->envname("REGATTA_TLS_CERT");
  app.add_option("--tls-key", options.tls.key, "Its key")->envname("REGATTA_TLS_KEY")->needs(certificate);
  app.add_option("--tls-ca", options.tls.authority, "Its root CA, unless clients' systems trust that")
      ->envname("REGATTA_TLS_CA")
      ->needs(certificate);
  certificate->needs("--tls-key");
  app.add_option("--metrics-listen", options.metrics_listen,
                 "Where the pages, /metrics and /healthz are served")
      ->envname("REGATTA_METRICS_LISTEN")
      ->capture_default_str();
  app.add_option("--web-url", options.web_url,
                 "The address at which people reach the pages, if that is a proxy's")
      ->envname("REGATTA_WEB_URL");
  app.add_option("--agent-archives", options.agent_archives,
                 "The folder with the agent's archives, which rented machines get")
      ->envname("REGATTA_AGENT_ARCHIVES")
      ->type_name("DIR")
      ->capture_default_str();
  app.add_option("--lease", lease, "How long a silent agent keeps its run")
      ->envname("REGATTA_LEASE")
      ->capture_default_str();
  app.add_option("--calls-per-second", options.calls_per_second,
                 "How often one token may call, after a burst of ten times as many")
      ->envname("REGATTA_CALLS_PER_SECOND")
      ->check(CLI::Range(1, 1'000'000))
      ->capture_default_str();
  int telemetry_days = 0;
  app.add_option("--telemetry-days", telemetry_days,
                 "How long runs keep their curves; 0 is for ever. Results always stay")
      ->envname("REGATTA_TELEMETRY_DAYS")
      ->check(CLI::Range(0, 36500))
      ->capture_default_str();
  app.fallthrough()->require_subcommand(0, 1);
  TokenOptions token;
  CLI::App* token_command =
      app.add_subcommand("token", "Make a token straight in the database, as the first admin must, and exit");
  token.Declare(*token_command);
  const CLI::App* authority_command =
      app.add_subcommand("authority", "Print the certificate of the CA, and exit");
  std::filesystem::path backup_file;
  bool overwrite = false;
  CLI::App* backup_command = app.add_subcommand("backup", "Write the whole database to one file, and exit");
  backup_command->add_option("FILE", backup_file)->type_name("")->required();
  CLI::App* restore_command =
      app.add_subcommand("restore", "Replace the database with a backup, and exit. No server may be running");
  restore_command->add_option("FILE", backup_file)->type_name("")->required();
  restore_command->add_flag("--yes", overwrite, "Go ahead even if the database has jobs or schedules");
  for (const CLI::Option* option : app.get_options()) TrimLineEnd(option->get_envname());
  for (const char* variable : {"REGATTA_READER_PASSWORD", "PGPASSWORD"}) TrimLineEnd(variable);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  absl::StripAsciiWhitespace(&options.database_url);
  if (!options.web_url.empty()) options.web_url = ParseWebUrl(options.web_url);
  options.reader_password = EnvironmentVariable("REGATTA_READER_PASSWORD");
  options.telemetry_age = std::chrono::days(telemetry_days);
  options.lease = std::chrono::ceil<std::chrono::milliseconds>(ParseDuration(lease));
  if (options.lease < std::chrono::seconds(1)) throw Invalid("the lease must be at least 1s");
  setenv("PGCLIENTENCODING", "UTF8", /*overwrite=*/1);
  if (backup_command->parsed()) store::BackUp(options.database_url, backup_file);
  if (restore_command->parsed()) store::Restore(options.database_url, backup_file, overwrite);
  if (!backup_file.empty()) return 0;
  if (!app.get_subcommands().empty()) {
    store::Database database(options.database_url);
    PrepareDatabase(database);
    const Identity identity(options.tls, database);
    authority_command->parsed() ? fmt::print("{}", identity.authority)
                                : PrintToken(database, Advertised(options, identity), token);
    return 0;
  }

  AllowManyConnections();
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
