#include "base/error.h"
#include "cli/client/client.h"
#include "cli/commands/support/command.h"
#include "cli/terminal/terminal.h"
#include "core/formats/common/archive_json.h"
#include "core/metrics/quantity.h"
#include "core/results/archive.h"
#include "core/types/limits.h"
#include "core/types/run_state.h"
#include "present/json/json.h"
#include "present/sheets/grid.h"

namespace regatta {
namespace {

struct ExportFlags {
  std::string format;
  std::string file;
  bool steps = false;
};

v1::Archive Fetch(Client& client, JobId job, bool steps, bool telemetry) {
  v1::Archive archive;
  archive.set_regatta_export(kArchiveVersion);
  *archive.mutable_job() = client.GetJob(job).job();
  std::vector<v1::Run> runs = client.ListRuns(job);
  if (const auto open = std::erase_if(runs, [](const v1::Run& run) { return !IsFinal(run.state()); });
      open > 0) {
    PrintMessage(fmt::format("Left out {} that did not end yet.", Count(open, "run")));
  }
  for (v1::Run& run : runs) {
    v1::Archive::Entry& entry = *archive.add_runs();
    if (steps && run.has_result()) {
      if (const v1::GetStepsResponse raw = client.GetSteps({run.id()}); raw.has_steps())
        *entry.mutable_steps() = raw.steps();
    }
    if (telemetry) *entry.mutable_telemetry() = client.GetTelemetry({run.id()});
    *entry.mutable_run() = std::move(run);
  }
  return archive;
}

std::string ChooseFormat(const ExportFlags& options, const Globals& globals) {
  const bool to_file = !options.file.empty() && options.file != "-";
  if (globals.json && !to_file && !options.format.empty() && options.format != "json") {
    throw Invalid("--json and --format {} both want standard output; give the export a file with -o",
                  options.format);
  }
  if (!options.format.empty()) return options.format;
  if (options.file.ends_with(".md")) return "markdown";
  return options.file.ends_with(".json") || (globals.json && !to_file) ? "json" : "csv";
}

Action DeclareExport(CLI::App& command) {
  command.description("Write a job's results as CSV, Markdown, or JSON that another server can import");
  command.footer(
      "Examples:\n  regatta export 17 --format csv\n  regatta export 17 --steps -o steps.csv\n  regatta "
      "export 17 --steps -o job.json");
  const auto job = AddJobArgument(command);
  const auto options = std::make_shared<ExportFlags>();
  command.add_option("--format", options->format, "The format (default: by the file's extension, or csv)")
      ->transform(CLI::IsMember({"csv", "json", "markdown", "md"}, CLI::ignore_case));
  command.add_option("-o,--output", options->file, "Where to write (default: standard output)")
      ->type_name("FILE");
  command.add_flag("--steps", options->steps,
                   "The raw step times: as well in JSON, and instead in CSV and Markdown");

  return [job, options](const Globals& globals) {
    const std::string format = ChooseFormat(*options, globals);
    Client client = globals.Connect();
    const v1::Archive archive = Fetch(client, job(client), options->steps, /*telemetry=*/format == "json");
    if (format == "json") {
      const std::string json = ArchiveToJson(archive);
      if (json.size() > limits::kExportBytes)
        throw Invalid("the export would have more than the {} MiB that can be imported; leave out --steps",
                      limits::kExportBytes >> 20);
      WriteOutput(options->file, json);
    } else {
      const Grid grid = options->steps ? StepGrid(archive) : ResultGrid(archive);
      WriteOutput(options->file, format == "csv" ? ToCsv(grid) : ToMarkdown(grid));
    }
    if (globals.json && !options->file.empty() && options->file != "-") Print(FileJson(options->file));
    return 0;
  };
}

const Registration<Command> kExportCommand({.name = "export",
                                            .order = {CommandGroup::kResults, 50},
                                            .declare = DeclareExport});

}  // namespace
}  // namespace regatta
