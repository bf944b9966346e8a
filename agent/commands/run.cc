#include <fcntl.h>
#include <google/protobuf/util/time_util.h>
#include <spdlog/spdlog.h>

#include "agent/attempt/upload_cache.h"
#include "agent/commands/command.h"
#include "agent/commands/local_run.h"
#include "agent/link/describe.h"
#include "agent/sampling/monitor.h"
#include "base/error.h"
#include "core/formats/common/archive_json.h"
#include "core/metrics/definitions.h"
#include "core/metrics/derived.h"
#include "core/metrics/quantity.h"
#include "core/metrics/values.h"
#include "core/plan/plan.h"
#include "core/results/archive.h"
#include "core/results/loads.h"
#include "core/types/run_state.h"
#include "spec/benchmark_text.h"
#include "spec/git_tags.h"
#include "spec/run_options.h"
#include "spec/secret_options.h"
#include "spec/upload_files.h"
#include "system/files.h"
#include "system/uuid.h"

namespace regatta {
namespace {

using google::protobuf::util::TimeUtil;

struct Options {
  RunOptions what;
  bool per_device = false;
  std::filesystem::path file;
};

std::string Summary(const v1::Run& run) {
  if (run.result().has_health()) return run.result().health().verdict();
  const Metrics& metrics = run.result().metrics();
  if (const std::string speed = SpeedMetric([&](const std::string& name) { return metrics.contains(name); });
      !speed.empty())
    return FormatQuantity(metrics.at(speed).value(), metrics.at(speed).unit());
  return fmt::format("{} {}", StateName(run.state()), run.message());
}

// There is no server to store them, and an archive has no place for them.
void WriteKeptFiles(const v1::Outcome& outcome, const std::filesystem::path& folder) {
  for (const v1::KeptFile& file : outcome.files()) {
    std::filesystem::create_directories((folder / file.path()).parent_path());
    WriteAll(Open(folder / file.path(), O_WRONLY | O_CREAT | O_TRUNC), file.data());
  }
  if (!outcome.files().empty())
    spdlog::info("kept {} in {}", Count(outcome.files_size(), "file"), folder.string());
}

void Record(v1::Outcome outcome, v1::Archive::Entry& entry) {
  v1::Run& run = *entry.mutable_run();
  run.set_state(outcome.state());
  run.set_reason(outcome.reason());
  run.set_message(outcome.message());
  if (outcome.has_result()) DeriveMetrics(*run.mutable_result() = outcome.result());
  if (outcome.has_steps()) entry.mutable_steps()->Swap(outcome.mutable_steps());
  entry.mutable_telemetry()->Swap(outcome.mutable_telemetry());
}

int Run(const Options& options, AgentSettings settings, const std::vector<std::string>& argv) {
  Suite suite = options.what.MakeSuite(argv);
  suite.spec.set_selector("all");
  suite.spec.set_per_device(options.per_device);
  settings.allowed = {"commands", "models", "endpoints"};  // A local user can run their own code anyway.
  for (const v1::Benchmark& benchmark : suite.spec.benchmarks()) {
    for (const std::string& name : benchmark.command().secrets()) {
      if (!settings.secrets.contains(name)) settings.secrets.merge(ReadSecrets({&name, 1}));
    }
  }
  Monitor monitor(MakeProbes(settings));
  const v1::Agent agent = DescribeAgent(settings, monitor.inventory());
  std::vector<v1::Workload> workloads;
  for (const v1::Runtime& runtime : agent.runtimes())
    workloads.insert(workloads.end(), runtime.workloads().begin(), runtime.workloads().end());
  for (v1::Benchmark& benchmark : *suite.spec.mutable_benchmarks()) {
    const std::optional<UploadFiles> upload_files = UploadFiles::For(benchmark, suite.folder);
    if (!upload_files) continue;
    UploadCache(settings).Fill(
        upload_files->id(),
        [&](const std::string& blob, const std::stop_token&) { return upload_files->Read(blob); }, {});
    if (const std::string& folder = benchmark.upload().folder(); !folder.empty())
      AddGitTags(suite.folder / folder, upload_files->manifest(), suite.spec);
  }
  ResolvePaths(suite.spec, workloads, suite.folder);
  const Plan plan = PlanJob(suite.spec, {&agent, 1});

  v1::Archive archive;
  archive.set_regatta_export(kArchiveVersion);
  archive.mutable_job()->set_uuid(RandomUuid());
  *archive.mutable_job()->mutable_spec() = suite.spec;
  *archive.mutable_job()->mutable_annotations() = suite.spec.annotations();
  *archive.mutable_job()->mutable_submitted_at() = TimeUtil::GetCurrentTime();
  const std::filesystem::path file = std::filesystem::absolute(options.file);
  if (access(file.parent_path().c_str(), W_OK) != 0)
    throw Invalid("{}", SystemError("write " + file.string()).what());

  int status = 0;
  for (const v1::Run& planned : plan.runs) {
    v1::Archive::Entry& entry = *archive.add_runs();
    v1::Run& run = *entry.mutable_run() = planned;
    if (!IsFinal(run.state())) {
      v1::Outcome outcome = ExecuteLocally(settings, agent, monitor, run);
      WriteKeptFiles(outcome, file.string() + "-files/" + std::to_string(archive.runs_size()));
      Record(std::move(outcome), entry);
    }
    ReplaceFile(file, ArchiveToJson(archive));  // After each run, so that an interruption loses only one.
    for (const v1::Run& point : SplitIntoPoints({run})) {
      fmt::println("{} {} on {}: {}", point.task().workload(), FormatParams(point.task().params()),
                   point.task().device(), Summary(point));
    }
    if (run.state() == v1::RUN_STATE_FAILED) status = 1;
    if (run.state() == v1::RUN_STATE_CANCELLED) return 1;
  }
  return status;
}

}  // namespace

AgentAction DeclareLocalRun(CLI::App& command) {
  command.description("Benchmark this machine without a server, into a file that `regatta import` takes");
  command.footer(
      "Examples:\n  regatta-agent run gemm n=256,768 -o gemm.json\n  regatta-agent run --suite core --name "
      "lab-box -o core.json");
  const auto options = std::make_shared<Options>();
  options->what.Declare(command);
  command.add_flag("--per-device", options->per_device, "Make each run on every accelerator in turn");
  command.add_option("-o,--output", options->file, "Where to write the results")
      ->type_name("FILE")
      ->required();
  return [options](const AgentSettings& settings, const std::vector<std::string>& argv) {
    return Run(*options, settings, argv);
  };
}

}  // namespace regatta
