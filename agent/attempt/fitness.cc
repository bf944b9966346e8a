#include "agent/attempt/fitness.h"

#include <fcntl.h>

#include <filesystem>

#include "base/error.h"
#include "system/files.h"

namespace regatta {

std::string WhyUnfit(const AgentSettings& settings) {
  const std::filesystem::path probe = settings.state / "scratch" / "probe";
  std::error_code ignored;
  std::string why;
  try {
    std::filesystem::create_directories(probe.parent_path(), ignored);
    WriteAll(Open(probe, O_WRONLY | O_CREAT | O_TRUNC), std::string(4096, ' '));
  } catch (const Error& error) {
    why = fmt::format("its state folder takes no writes: {}", error.what());
  }
  std::filesystem::remove(probe, ignored);
  return why;
}

}  // namespace regatta
