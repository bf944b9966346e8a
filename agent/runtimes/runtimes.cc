#include "agent/runtimes/runtimes.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/match.h>
#include <google/protobuf/util/json_util.h>

#include "agent/probes/support/kernel_files.h"
#include "agent/process/child.h"
#include "agent/runtimes/runner_build.h"
#include "core/types/labels.h"
#include "system/files.h"
#include "system/program.h"
#include "system/uuid.h"

namespace regatta {
namespace {

namespace fs = std::filesystem;

fs::path FolderOf(const AgentSettings& settings, const std::string& name) {
  if (!IsLabelWord(name) || absl::StrContains(name, '/') || name.starts_with('.') || name == "default" ||
      name == "commands" || name == "endpoints") {
    throw Invalid("a runtime's name takes letters, digits, '-', '_' and '.', and cannot be '{}'", name);
  }
  return settings.state / "runtimes" / name;
}

// Empty unless the output shows a fault that has a known remedy.
std::string_view AdviceOn(std::string_view output) {
  return absl::StrContains(output, "no kernel image")
             ? "This PyTorch has no code for this GPU. For a V100, install a build for CUDA 12.6 (cu126). "
               "For a GPU "
               "that is newer than the build, install one for a later CUDA."
             : "";
}

// Runs the runner and returns its events. Throws, quoting its output, unless it succeeds in time.
std::string Ask(const AgentSettings& settings, const std::vector<std::string>& argv) {
  boost::asio::io_context io;
  std::string output;
  std::string events;
  int status = 0;
  const Child child(io, {.argv = argv, .folder = settings.state / "scratch" / RandomUuid()},
                    {.on_output = [&](std::string_view bytes) { output += bytes; },
                     .on_events = [&](std::string_view bytes) { events += bytes; },
                     .on_exit = [&](const Exit& exit) { status = exit.wait_status; }});
  io.run_for(std::chrono::minutes(2));
  if (!io.stopped() || status != 0) {
    throw Failed("`{} {}` {}\n{}{}", argv[0], argv[1], io.stopped() ? DescribeExit(status) : "hung", output,
                 AdviceOn(output));
  }
  return events;
}

std::optional<v1::Runtime> Parse(const std::string& json, const std::string& name) {
  v1::Runtime runtime;
  if (!google::protobuf::util::JsonStringToMessage(json, &runtime, {.ignore_unknown_fields = true}).ok() ||
      runtime.devices().empty()) {
    return std::nullopt;
  }
  runtime.set_name(name);
  return runtime;
}

v1::Runtime Describe(const AgentSettings& settings, const fs::path& runner, const std::string& name) {
  std::optional<v1::Runtime> runtime =
      Parse(Ask(settings, {fs::exists(HostOf(runner)) ? HostOf(runner) : runner, "describe"}), name);
  if (!runtime) throw Failed("`{} describe` gave no description", runner.string());
  return std::move(*runtime);
}

}  // namespace

fs::path RunnerOf(const AgentSettings& settings, const std::string& runtime) {
  return runtime == "default" ? settings.runner : FolderOf(settings, runtime) / "bin" / "regatta-runner";
}

fs::path HostOf(const fs::path& runner) {
  return fs::weakly_canonical(runner).replace_filename("regatta-host");
}

std::optional<v1::Runtime> DescribeDefaultRuntime(const AgentSettings& settings) {
  if (!fs::exists(settings.runner)) return std::nullopt;
  return Describe(settings, settings.runner, "default");
}

std::vector<v1::Runtime> AddedRuntimes(const AgentSettings& settings) {
  std::vector<v1::Runtime> runtimes;
  for (const fs::path& folder : ListEntries(settings.state / "runtimes")) {
    if (auto runtime = Parse(ReadFile(folder / "description.json").value_or(""), folder.filename()))
      runtimes.push_back(std::move(*runtime));
  }
  return runtimes;
}

v1::Runtime AddRuntime(const AgentSettings& settings, const std::string& name, const fs::path& runner) {
  const fs::path place = RunnerOf(settings, FolderOf(settings, name).filename());
  v1::Runtime runtime = Describe(settings, runner, name);
  Ask(settings, {runner, "run", "gemm", "n=64", "--seconds=0.05"});
  if (runtime.hosted())
    Ask(settings, {HostOf(runner), "run", "gemm", "device=cpu", "n=64", "--seconds=0.05"});
  if (runner != place) {
    fs::create_directories(place.parent_path());
    fs::remove(place);
    fs::create_symlink(runner, place);
  }
  std::string json;
  if (!google::protobuf::util::MessageToJsonString(runtime, &json).ok())
    throw Failed("the description is not UTF-8");
  ReplaceFile(FolderOf(settings, name) / "description.json", json);
  return runtime;
}

v1::Runtime BuildRuntime(const AgentSettings& settings, const std::string& name, const fs::path& pytorch) {
  // Built in a new folder, so that an earlier build stays in use until this one has passed its checks.
  const fs::path build = FolderOf(settings, name) / ("build-" + RandomUuid());
  absl::Cleanup discard = [&] { fs::remove_all(build); };
  BuildRunner(pytorch, build);
  v1::Runtime runtime = AddRuntime(settings, name, build / "bin" / "regatta-runner");
  std::move(discard).Cancel();
  for (const fs::path& entry : ListEntries(build.parent_path())) {
    if (entry != build && entry.filename().string().starts_with("build-")) fs::remove_all(entry);
  }
  return runtime;
}

void RemoveRuntime(const AgentSettings& settings, const std::string& name) {
  if (fs::remove_all(FolderOf(settings, name)) == 0) throw NotFound("there is no runtime '{}'", name);
}

}  // namespace regatta
