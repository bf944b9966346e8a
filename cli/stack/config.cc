#include "cli/stack/config.h"

#include <nlohmann/json.hpp>

#include "system/files.h"

namespace regatta {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(StackConfig, postgres_port, server_port, metrics_port, listen,
                                                advertise, web_url, name, labels, allowed, run_as, endpoints,
                                                endpoint_keys, secrets)

StackConfig StackConfig::Load(const std::filesystem::path& file) {
  if (!std::filesystem::exists(file)) return {};
  const std::optional<std::string> text = ReadFile(file);
  if (!text) throw SystemError("read " + file.string());
  try {
    return nlohmann::json::parse(*text);
  } catch (const nlohmann::json::exception& error) {
    throw Invalid("{} is damaged ({}). It holds no results, so it is safe to delete", file.string(),
                  error.what());
  }
}

void StackConfig::Save(const std::filesystem::path& file) const {
  ReplaceFile(file, nlohmann::json(*this).dump(2) + "\n");
}

}  // namespace regatta
