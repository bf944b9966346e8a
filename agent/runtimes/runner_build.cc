#include "agent/runtimes/runner_build.h"

#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cstdio>

#include "agent/probes/support/cgroup.h"
#include "agent/probes/support/host.h"
#include "agent/probes/support/kernel_files.h"
#include "agent/process/supervised_process.h"
#include "system/files.h"
#include "system/program.h"

namespace regatta {
namespace {

namespace fs = std::filesystem;

bool Succeeds(std::vector<std::string> argv) {
  const SupervisedProcess supervised = StartSupervised({.argv = std::move(argv)});
  std::array<char, 4096> buffer{};
  for (ssize_t size = 0; (size = read(supervised.output.get(), buffer.data(), buffer.size())) > 0;)
    std::fwrite(buffer.data(), 1, size, stderr);
  int status = 0;
  return waitpid(supervised.keeper, &status, 0) > 0 && status == 0;
}

// A file that includes PyTorch's headers takes up to 2 GB to compile.
std::int64_t CompilersAtOnce() {
  const Cgroup cgroup("/");
  return std::clamp<std::int64_t>(cgroup.UsableMemory(FreeMemory()) >> 31, 1,
                                  cgroup.UsableCpus(SchedulableCpus()));
}

}  // namespace

void BuildRunner(const fs::path& pytorch, const fs::path& folder) {
  const fs::path sources = ThisProgram().parent_path().parent_path() / "share" / "regatta" / "runner";
  if (!fs::exists(sources)) throw Failed("the runner's sources are not in {}", sources.string());
  const bool is_libtorch = fs::is_directory(pytorch);
  if (!is_libtorch &&
      !Succeeds({pytorch, "-c", "import importlib.util as u, sys; sys.exit(not u.find_spec('torch'))"}))
    throw Invalid("{} is not a Python that has PyTorch", pytorch.string());
  if (!Succeeds({"cmake", "-S", sources, "-B", folder,
                 fmt::format("-DREGATTA_{}={}", is_libtorch ? "LIBTORCH" : "PYTHON", pytorch.string())}) ||
      !Succeeds({"cmake", "--build", folder, "--parallel", std::to_string(CompilersAtOnce())})) {
    throw Failed(
        "the runner did not build. It needs PyTorch 2.6 or later, a C++20 compiler, CMake 3.22 and a few "
        "small libraries, which this installs: {}",
        (sources.parent_path() / "deploy" / "install-build-tools.sh").string());
  }
  for (const fs::path& entry : ListEntries(folder)) {
    if (entry.filename() != "bin" && entry.filename() != "lib") fs::remove_all(entry);
  }
}

}  // namespace regatta
