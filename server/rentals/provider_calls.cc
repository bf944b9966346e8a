#include "server/rentals/provider_calls.h"

#include <fcntl.h>

#include "base/durations.h"
#include "core/rentals/provider.h"
#include "system/files.h"
#include "system/program.h"
#include "system/subprocess.h"
#include "system/temporary_file.h"

namespace regatta {
namespace {

constexpr std::chrono::minutes kLongestProviderCall{5};
constexpr std::size_t kMostProviderOutput = 256 << 20;

struct ProviderAnswer {
  std::string output;
  std::optional<std::string> failure;  // All that it printed, if it failed.
};

// The output goes to files, since SkyPilot leaves a server behind, which would keep a pipe open.
ProviderAnswer CallProvider(const std::vector<std::string>& argv, std::chrono::milliseconds time,
                            const std::stop_token& stop) {
  if (FindOnPath(argv[0]).empty()) return {.failure = argv[0] + " is not on the server's PATH"};
  try {
    const TemporaryFile output;
    const TemporaryFile errors;
    const Descriptor nowhere = Open("/dev/null", O_RDONLY);
    Subprocess program(
        argv, {.input = nowhere.get(), .output = output.file().get(), .errors = errors.file().get()});
    const std::optional<int> status = program.WaitFor(time, stop);
    if (!status) return {.failure = fmt::format("{} was stopped before it answered", argv[0])};
    ProviderAnswer answer{.output = ReadFile(output.path(), kMostProviderOutput).value_or("")};
    if (*status == 0) return answer;
    const std::string said = answer.output + ReadFile(errors.path(), kMostProviderOutput).value_or("");
    return {.failure = said.empty() ? fmt::format("{} {}", argv[0], DescribeExit(*status)) : said};
  } catch (const Error& error) {
    return {.failure = error.what()};
  }
}

}  // namespace

std::vector<ListedMachine> ListMachines(const v1::Provider& provider, const std::string& tag,
                                        const std::stop_token& stop) {
  const ProviderKind& kind = FindProviderKind(provider.kind());
  const ProviderAnswer answer =
      CallProvider(kind.list(SettingsFor(provider), tag), kLongestProviderCall, stop);
  if (answer.failure) throw Failed("{}", SummarizeOutput(*answer.failure));
  return kind.read_list(answer.output, tag);
}

std::optional<std::string> LaunchMachine(const LaunchOrder& order, std::chrono::milliseconds time,
                                         const std::stop_token& stop) {
  const ProviderKind& kind = FindProviderKind(order.rental.kind());
  const TemporaryFile file(".yaml");  // SkyPilot needs that ending, and the others take any.
  WriteAll(file.file(), kind.launch_file(order));
  return CallProvider(kind.launch(order, file.path()), time, stop).failure;
}

std::optional<std::string> TerminateMachine(const v1::Provider& provider, const ListedMachine& machine,
                                            const std::stop_token& stop) {
  return CallProvider(FindProviderKind(provider.kind()).terminate(SettingsFor(provider), machine),
                      kLongestProviderCall, stop)
      .failure;
}

}  // namespace regatta
