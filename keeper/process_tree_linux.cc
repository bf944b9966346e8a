#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <map>
#include <sstream>

#include "keeper/process_tree.h"
#include "system/files.h"

namespace regatta {

void AdoptOrphans() {
  if (prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) throw SystemError("become a subreaper");
}

void DieWithParent() { prctl(PR_SET_PDEATHSIG, SIGKILL); }

void WatchDescendants() {}

std::vector<pid_t> Descendants() {
  std::multimap<pid_t, pid_t> children;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    // "PID (NAME) STATE PARENT …", where the name may hold anything.
    const std::string stat = ReadFile(entry.path() / "stat").value_or("");
    pid_t pid = 0;
    pid_t parent = 0;
    char state = 0;
    if (std::istringstream(entry.path().filename().string()) >> pid &&
        std::istringstream(stat.substr(stat.rfind(')') + 1)) >> state >> parent) {
      children.emplace(parent, pid);
    }
  }
  std::vector<pid_t> family = {getpid()};
  for (std::size_t i = 0; i < family.size(); ++i) {
    while (const auto child = children.extract(family[i])) family.push_back(child.mapped());
  }
  family.erase(family.begin());
  return family;
}

}  // namespace regatta
