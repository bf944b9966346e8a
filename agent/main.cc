#include <fcntl.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/file.h>

#include <CLI/CLI.hpp>
#include <boost/asio/signal_set.hpp>

#include "agent/agent.h"
#include "agent/describe.h"
#include "rpc/channel.h"
#include "system/files.h"
#include "system/home.h"
#include "system/program.h"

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

int Main(int argc, char** argv) {
  AgentSettings settings{.server = fmt::format("127.0.0.1:{}", kDefaultPort),
                         .runner = SiblingProgram("regatta-runner")};
  CLI::App app("Runs a Regatta server's benchmarks on this machine.", "regatta-agent");
  app.set_version_flag("--version", REGATTA_VERSION);
  app.add_option("--server", settings.server, "The server to join")
      ->envname("REGATTA_SERVER")
      ->capture_default_str();
  app.add_option("--name", settings.name, "This machine's name in results (default: its host name)");
  app.add_option("--label", settings.labels, "A label for selectors; may be repeated")
      ->type_name("KEY=VALUE");
  app.add_option("--state", settings.state,
                 "Where its identity and spool live (default: agent/ in REGATTA_HOME)");
  app.add_option("--runner", settings.runner,
                 "The regatta-runner to use (default: the one beside this program)");
  app.add_flag(
      "--share-host", settings.host_lock.shared,
      "Benchmark beside other sharing agents on this host instead of taking turns; results are flagged");
  app.add_option("--host-lock", settings.host_lock.folder,
                 "The folder by which this host's agents take turns")
      ->envname("REGATTA_HOST_LOCK")
      ->capture_default_str();
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  RequireLoopback(settings.server);
  settings.state = std::filesystem::absolute(settings.state.empty() ? Home() / "agent" : settings.state);
  settings.runner = std::filesystem::absolute(settings.runner);
  const Descriptor claim = ClaimStateFolder(settings.state);

  boost::asio::io_context io;
  boost::asio::signal_set stop_signals(io, SIGINT, SIGTERM);
  Agent agent(io, settings, DescribeAgent(settings));
  stop_signals.async_wait([&](boost::system::error_code, int) {
    spdlog::info("stopping");
    agent.Shutdown();
  });
  io.run();
  if (const std::optional<Error>& refusal = agent.refusal()) {
    throw Invalid("the server refused this agent: {}", refusal->what());
  }
  return 0;
}

}  // namespace
}  // namespace regatta

int main(int argc, char** argv) {
  spdlog::set_default_logger(spdlog::stderr_color_mt("agent"));
  return regatta::RunProgram([&] { return regatta::Main(argc, argv); },
                             [](std::string_view message) { spdlog::critical("{}", message); });
}
