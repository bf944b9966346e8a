#include "cli/stack/servers.h"

#include "cli/stack/stack.h"
#include "system/home.h"

namespace regatta {

std::filesystem::path LoginFile() { return Home() / "login.token"; }

std::optional<Endpoint> OtherServer(const std::string& option) {
  const std::string named = option.empty() ? EnvironmentVariable("REGATTA_SERVER") : option;
  std::optional<Endpoint> server = Endpoint::FromEnvironment();
  if (!server && !named.empty() && named == Stack(Home()).Inspect().server) return std::nullopt;
  if (!server) server = Endpoint::Load(LoginFile());
  if (!server && !named.empty()) server.emplace();
  if (server) server->Redirect(named);
  return server;
}

Endpoint ChooseServer(const std::string& option) {
  if (const std::optional<Endpoint> other = OtherServer(option)) return *other;
  const Stack stack(Home());
  // While it is down, its port may belong to somebody else.
  if (!stack.Inspect().server_pid)
    throw Unavailable(
        "the local server is not running; start it with `regatta up`, or use another with `regatta login`");
  return stack.Owner();
}

}  // namespace regatta
