#include "cli/stack/status_view.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "core/metrics/quantity.h"
#include "present/json/json_parts.h"
#include "present/text/table.h"

namespace regatta {

namespace {

// "1.2 GiB: logs 800 MiB, results 300 MiB, …", the largest first.
std::string FormatStorage(const v1::GetStatusResponse& fleet) {
  std::set<std::pair<std::int64_t, std::string>, std::greater<>> kinds;
  for (const auto& [kind, bytes] : fleet.storage()) kinds.emplace(bytes, kind);
  double total = 0;
  std::vector<std::string> parts;
  for (const auto& [bytes, kind] : kinds) {
    total += static_cast<double>(bytes);
    parts.push_back(kind + " " + FormatQuantity(static_cast<double>(bytes), "bytes"));
  }
  return fmt::format("{}: {}", FormatQuantity(total, "bytes"), fmt::join(parts, ", "));
}

}  // namespace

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
    if (!fleet->web_url().empty()) add("pages", {}, fleet->web_url());
    add("agents", {}, fmt::format("{} online, {} offline", fleet->agents_online(), fleet->agents_offline()));
    add("runs", {}, fmt::format("{} running, {} queued", fleet->runs_running(), fleet->runs_queued()));
    if (!fleet->storage().empty()) add("space", {}, FormatStorage(*fleet));
  }
  if (!fleet || fleet->web_url().empty() || fleet->web_is_shared()) return table.Render(screen);
  return table.Render(screen) +
         screen.Paint(
             "To share the pages beyond the server's machine, it needs a certificate that browsers trust, or "
             "--web-url behind a proxy.",
             Tone::kFaint) +
         "\n";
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
    json["web_url"] = If(!fleet->web_url().empty(), fleet->web_url());
    json["web_is_shared"] = fleet->web_is_shared();
    json["agents"] = {{"online", fleet->agents_online()}, {"offline", fleet->agents_offline()}};
    json["runs"] = {{"queued", fleet->runs_queued()}, {"running", fleet->runs_running()}};
    if (!fleet->storage().empty()) json["storage"] = Object(fleet->storage());
  }
  return Dump(json);
}

}  // namespace regatta
