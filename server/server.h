#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "rpc/endpoint.h"
#include "server/backend/identity.h"

namespace regatta {

struct ServerOptions {
  std::string database_url;
  std::vector<std::string> listen;
  std::string advertise;  // Empty means the first address with TLS, or else the first.
  TlsFiles tls;
  std::string reader_password;  // Empty leaves the role alone.
  std::string metrics_listen;
  std::string web_url;  // Empty means the address of `metrics_listen`.
  std::filesystem::path agent_archives;
  std::chrono::milliseconds lease{};
  int calls_per_second = 500;         // Of each credential.
  std::chrono::days telemetry_age{};  // Zero keeps it for ever.
};

// What a token says of this server.
Endpoint Advertised(const ServerOptions& options, const Identity& identity);

// Checks the connection, and brings the schema up to date.
void PrepareDatabase(store::Database& database);

// Serves until `wait` returns.
void Serve(const ServerOptions& options, const std::function<void()>& wait);

}  // namespace regatta
