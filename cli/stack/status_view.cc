#include "cli/stack/status_view.h"

#include <fmt/format.h>

#include "present/json/json_parts.h"
#include "present/text/table.h"

namespace regatta {

std::string RenderStatus(const StackState& stack, const std::optional<v1::GetStatusResponse>& fleet,
                         const Screen& screen) {
  Table table;
  const auto add = [&](const std::string& name, const Cell& state, const std::string& detail) {
    table.StartRow();
    table.Set("#name", {name});
    table.Set("#state", state);
    table.Set("#detail", {detail});
  };
  const auto process = [](std::optional<pid_t> pid) {
    return pid ? Cell{fmt::format("pid {}", *pid), Tone::kGood} : Cell{"stopped", Tone::kBad};
  };
  if (stack.database_url.empty()) {
    if (!stack.server.empty()) add("server", {}, stack.server);
  } else {
    add("postgres", process(stack.postgres_pid), stack.database_url);
    add("server", process(stack.server_pid), stack.server);
    add("agent", process(stack.agent_pid), "");
    if (!stack.listen.empty()) add("with TLS", {}, stack.listen);
    add("metrics", {}, stack.metrics_url);
  }
  if (fleet) {
    add("agents", {}, fmt::format("{} online, {} offline", fleet->agents_online(), fleet->agents_offline()));
    add("runs", {}, fmt::format("{} running, {} queued", fleet->runs_running(), fleet->runs_queued()));
  }
  return table.Render(screen);
}

std::string StatusJson(const StackState& stack, const std::optional<v1::GetStatusResponse>& fleet) {
  Json json = {{"server", If(!stack.server.empty(), stack.server)},
               {"listen", If(!stack.listen.empty(), stack.listen)},
               {"reachable", fleet.has_value()},
               {"metrics_url", If(!stack.metrics_url.empty(), stack.metrics_url)},
               {"database_url", If(!stack.database_url.empty(), stack.database_url)},
               {"pids",
                {{"postgres", OrNull(stack.postgres_pid)},
                 {"server", OrNull(stack.server_pid)},
                 {"agent", OrNull(stack.agent_pid)}}}};
  if (fleet) {
    json["version"] = fleet->version();
    json["agents"] = {{"online", fleet->agents_online()}, {"offline", fleet->agents_offline()}};
    json["runs"] = {{"queued", fleet->runs_queued()}, {"running", fleet->runs_running()}};
  }
  return Dump(json);
}

}  // namespace regatta
