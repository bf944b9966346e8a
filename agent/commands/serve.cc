#include <boost/asio/signal_set.hpp>
#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <sys/file.h>

#include "agent/commands/command.h"
#include "agent/commands/local_run.h"
#include "agent/link/agent.h"
#include "agent/link/enrolment.h"
#include "agent/settings/remembered.h"
#include "core/health/checks.h"
#include "present/text/health_view.h"
#include "spec/health_options.h"
#include "system/files.h"

namespace regatta {
namespace {

Descriptor ClaimStateFolder(const std::filesystem::path& folder) {
  std::filesystem::create_directories(folder);
  Descriptor lock = Open(folder, O_RDONLY);
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0) {
    throw Invalid("another agent is using {}; give each its own --state and --name", folder.string());
  }
  return lock;
}

// Why the agent must take no work. Empty if it may, and absent if the check was interrupted.
std::optional<std::string> WhyUnhealthy(const AgentSettings& settings, Monitor& monitor) {
  if (settings.required_health.empty()) return "";
  spdlog::info("checking this machine's health");
  const v1::Run run =
      CheckHealthLocally(settings, monitor, HealthOptions{.expect = settings.health_file}.MakeSpec());
  if (run.state() == v1::RUN_STATE_CANCELLED) return std::nullopt;
  const std::vector<MachineHealth> machines = HealthOfRuns({&run, 1});
  fmt::print(stderr, "{}", RenderHealth(machines, /*details=*/false, {}));
  const v1::HealthReport& report = machines.at(0).report;
  if (!IsWorseVerdict(report.verdict(), settings.required_health)) return "";
  return fmt::format("its health is `{}`: {}", report.verdict(), SummarizeHealth(report));
}

}  // namespace

int Serve(const AgentSettings& settings, const std::optional<Endpoint>& token, bool remember) {
  const Descriptor claim = ClaimStateFolder(settings.state);
  const Endpoint server = Enrol(settings, token);
  if (remember) RememberSettings(settings);

  boost::asio::io_context io;
  boost::asio::signal_set stop_signals(io, SIGINT, SIGTERM);
  Monitor monitor(MakeProbes(settings));
  const std::optional<std::string> unhealthy = WhyUnhealthy(settings, monitor);
  if (!unhealthy) return 0;
  RealClock clock(io);
  Agent agent(io, settings, server, monitor, {.clock = clock}, *unhealthy);
  stop_signals.async_wait([&](boost::system::error_code, int) {
    spdlog::info("stopping");
    agent.Shutdown();
  });
  io.run();
  if (const std::optional<Error>& refusal = agent.refusal()) {
    throw Error(refusal->kind(), "the server refused this agent: {}", refusal->what());
  }
  return 0;
}

}  // namespace regatta
