#pragma once

#include <chrono>
#include <functional>
#include <string>

namespace regatta {

struct ServerOptions {
  std::string database_url;
  std::string listen;
  std::string metrics_listen;
  std::chrono::milliseconds lease{};
  std::chrono::days telemetry_age{};  // Zero keeps it for ever.
};

// Migrates the database, and serves until `wait` returns.
void Serve(const ServerOptions& options, const std::function<void()>& wait);

}  // namespace regatta
