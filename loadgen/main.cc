// regatta-loadgen [--user=NAME] [NAME=VALUE…] [--seconds=S] [--precision=SHARE] [--key-file=FILE]
//                 [-- SERVER [ARGUMENT…]]
//
// Makes one run of the workload `llm-serve`, whose parameters it takes, and reports it as events. The agent
// that starts it has decided whether it may reach the address.

#include <absl/strings/strip.h>
#include <sys/resource.h>

#include <algorithm>
#include <climits>
#include <cstdio>

#include "base/error.h"
#include "core/types/run_state.h"
#include "loadgen/serving_run.h"
#include "system/files.h"
#include "system/program.h"
#include "system/user.h"

namespace regatta::loadgen {
namespace {

// Each request in flight needs a descriptor, and the usual limit is 1,024.
void AllowManyConnections() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
#ifdef OPEN_MAX
  files.rlim_max = std::min<rlim_t>(files.rlim_max, OPEN_MAX);  // macOS refuses more.
#endif
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

int Main(std::vector<std::string> arguments) {
  // This comes before anything that a user's job can affect.
  if (std::string_view user = arguments.empty() ? "" : arguments[0].c_str();
      absl::ConsumePrefix(&user, "--user=")) {
    if (!User(std::string(user)).Become()) throw SystemError("change the user");
    arguments.erase(arguments.begin());
  }
  EventWriter events;
  try {
    AllowManyConnections();
    return MeasureServer(Options(arguments), events) ? 0 : 1;
  } catch (const Error& error) {
    events.Fail(error.kind() == Error::Kind::kInvalid ? reason::kBadInput : reason::kError, error.what());
    return 1;
  }
}

}  // namespace
}  // namespace regatta::loadgen

int main(int argc, char** argv) {
  return regatta::RunProgram(
      [&] { return regatta::loadgen::Main({argv + 1, argv + argc}); },
      [](std::string_view message) { fmt::println(stderr, "regatta-loadgen: {}", message); });
}
