#include "server/rentals/agent_archives.h"

#include "system/files.h"
#include "system/program.h"

namespace regatta {

std::filesystem::path UsualAgentArchives() {
  return ThisProgram().parent_path().parent_path() / "share" / "regatta" / "agents";
}

std::map<std::string, std::filesystem::path> FindAgentArchives(const std::filesystem::path& folder) {
  std::map<std::string, std::filesystem::path> archives;
  for (const char* architecture : {"aarch64", "x86_64"}) {
    const std::filesystem::path file =
        folder / fmt::format("regatta-agent-" REGATTA_VERSION "-linux-{}.tar.gz", architecture);
    if (std::error_code unreadable; is_regular_file(file, unreadable)) archives[architecture] = file;
  }
  if (archives.empty()) {
    throw Invalid("the server has no agent to give to a rented machine; put regatta-agent-" REGATTA_VERSION
                  "-linux-x86_64.tar.gz, which `./dev package agent` makes, in {}",
                  folder.string());
  }
  return archives;
}

std::string ReadAgentArchive(const std::filesystem::path& file) {
  std::optional<std::string> archive = ReadFile(file);
  if (!archive) throw SystemError("read " + file.string());
  return std::move(*archive);
}

}  // namespace regatta
