#include "agent/settings/remembered.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "system/files.h"

namespace regatta {
namespace {

constexpr const char* kSettingsFile = "settings.json";

void ForEachRemembered(auto& settings, const auto& visit) {
  visit("name", settings.name);
  visit("labels", settings.labels);
  visit("only_when", settings.only_when);
  visit("peer_address", settings.peer_address);
  visit("required_health", settings.required_health);
  visit("health_file", settings.health_file);
  visit("proxy", settings.proxy);
  visit("server", settings.server);
}

}  // namespace

void RecallSettings(AgentSettings& settings) {
  const std::filesystem::path file = settings.state / kSettingsFile;
  const std::optional<std::string> text = ReadFile(file);
  if (!text) return;
  try {
    const nlohmann::json saved = nlohmann::json::parse(*text);
    ForEachRemembered(settings, [&](const char* name, auto& value) {
      if (value.empty()) value = saved.value(name, value);
    });
    settings.host_lock.shared |= saved.value("share_host", false);
  } catch (const nlohmann::json::exception& error) {
    throw Invalid("{} is damaged ({}); delete it, and give `join` its options again", file.string(),
                  error.what());
  }
}

void RememberSettings(const AgentSettings& settings) {
  nlohmann::json saved = {{"share_host", settings.host_lock.shared}};
  ForEachRemembered(settings, [&](const char* name, const auto& value) { saved[name] = value; });
  const std::string text = saved.dump(2) + "\n";
  // A service runs `join` at each start, also when its disk is full.
  if (ReadFile(settings.state / kSettingsFile) != text) ReplaceFile(settings.state / kSettingsFile, text);
}

}  // namespace regatta
