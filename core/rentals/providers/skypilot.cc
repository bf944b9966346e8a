// The clouds that SkyPilot knows, through its command line.

#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "core/rentals/providers/provider_kind.h"

namespace regatta {
namespace {

// JSON is YAML. The task has no `setup`, since SkyPilot starts its timer only after that has succeeded.
std::string SkyPilotTask(const LaunchOrder& order) {
  const Params& settings = order.settings;
  nlohmann::json resources = {{"infra", Lookup(settings, "infra")},
                              {"use_spot", order.rental.price().plan() == "spot"},
                              {"max_hourly_cost", order.rental.price().usd_per_hour()}};
  if (settings.contains("accelerators")) resources["accelerators"] = settings.at("accelerators");
  if (settings.contains("instance_type") || !settings.contains("accelerators"))
    resources["instance_type"] =
        settings.contains("instance_type") ? settings.at("instance_type") : order.rental.type();
  if (settings.contains("image")) resources["image_id"] = settings.at("image");
  return nlohmann::json(
             {{"resources", resources},
              // The script holds the token, and SkyPilot keeps secrets out of its logs.
              {"secrets", {{"REGATTA_SCRIPT", absl::Base64Escape(order.script)}}},
              {"run", "umask 077; printenv REGATTA_SCRIPT | base64 -d >regatta.sh; sudo bash regatta.sh"}})
      .dump();
}

// With `--wait-for none`, the idle timer runs out even while the agent runs.
std::vector<std::string> LaunchOnSkyPilot(const LaunchOrder& order, const std::string& file) {
  return {"sky",
          "launch",
          "--yes",
          "--detach-run",
          "--cluster=" + order.rental.launch_name(),
          fmt::format("--idle-minutes-to-autostop={}", order.rental.seconds() / 60),
          "--down",
          "--wait-for=none",
          file};
}

std::optional<Ending> ReadSkyPilotRefusal(std::string_view output) {
  if (absl::StrContains(output, "Failed to provision all possible launchable resources"))
    return Ending{rental_reason::kNoCapacity, "SkyPilot found no zone with both the capacity and the quota"};
  for (const char* words :
       {"No resource satisfying", "does not contain any instances", "is not enabled", "Usage: sky"}) {
    if (absl::StrContains(output, words)) return Ending{rental_reason::kRefused, SummarizeOutput(output)};
  }
  return std::nullopt;
}

std::vector<ListedMachine> ReadSkyPilotList(std::string_view output, const std::string& tag) {
  // Notices, such as that its API server was started, come before the list, which starts on a line of its
  // own.
  const std::string lines = "\n" + std::string(output);
  const std::size_t start = std::min({lines.find("\n[\n"), lines.find("\n[]"), lines.size()});
  std::vector<ListedMachine> machines;
  try {
    for (const nlohmann::json& cluster : nlohmann::json::parse(lines.substr(start))) {
      const std::string name = cluster.at("name");
      if (!HasInstallationTag(name, tag)) continue;
      const bool stopped = cluster.at("status") == "STOPPED";
      machines.push_back(
          {.name = name,
           .id = name,
           .state = stopped ? ListedMachine::State::kStopped : ListedMachine::State::kRunning});
    }
  } catch (const nlohmann::json::exception&) {
    throw Failed("`sky status` printed no list of clusters: {}", SummarizeOutput(output));
  }
  return machines;
}

}  // namespace

const ProviderKind& SkyPilotKind() {
  static const ProviderKind kKind{
      .name = "skypilot",
      .keys = {"infra", "instance_type", "accelerators", "image", "spot"},
      .required_keys = {"infra"},
      // Its timer starts only after provisioning.
      .margin = std::chrono::minutes(10),
      .launch_leases = 40,
      .launch_file = SkyPilotTask,
      .launch = LaunchOnSkyPilot,
      .read_refusal = ReadSkyPilotRefusal,
      .list = [](const Params&, const std::string&) -> std::vector<std::string> {
        return {"sky", "status", "--refresh", "--output=json"};
      },
      .read_list = ReadSkyPilotList,
      // Never with --purge, which forgets a machine that may still run.
      .terminate = [](const Params&, const ListedMachine& machine) -> std::vector<std::string> {
        return {"sky", "down", "--yes", machine.id};
      }};
  return kKind;
}

}  // namespace regatta
