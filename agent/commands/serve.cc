#include <boost/asio/signal_set.hpp>
#include <fcntl.h>
#include <spdlog/spdlog.h>
#include <sys/file.h>

#include "agent/commands/command.h"
#include "agent/link/agent.h"
#include "agent/link/enrolment.h"
#include "agent/settings/remembered.h"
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

}  // namespace

int Serve(const AgentSettings& settings, const std::optional<Endpoint>& token, bool remember) {
  const Descriptor claim = ClaimStateFolder(settings.state);
  const Endpoint server = Enrol(settings, token);
  if (remember) RememberSettings(settings);

  boost::asio::io_context io;
  boost::asio::signal_set stop_signals(io, SIGINT, SIGTERM);
  Monitor monitor(MakeProbes(settings));
  RealClock clock(io);
  Agent agent(io, settings, server, monitor, {.clock = clock});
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
