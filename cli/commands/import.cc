#include <fmt/format.h>

#include <filesystem>

#include "cli/commands/support/command.h"
#include "cli/commands/support/follow.h"
#include "cli/files/import_files.h"
#include "cli/terminal/terminal.h"
#include "core/formats/common/format.h"
#include "core/metrics/quantity.h"
#include "spec/annotation_options.h"

namespace regatta {
namespace {

struct ImportFlags {
  std::vector<std::string> files;
  ImportOptions import;
  AnnotationOptions annotations;
};

int Import(const ImportFlags& options, const Globals& globals) {
  v1::ImportRequest request;
  options.annotations.Apply(*request.mutable_annotations());
  *request.mutable_archive() = ReadResults(options.files, options.import);
  for (const std::string& file : options.files)
    request.add_files(std::filesystem::path(file).filename().string());
  Client client = globals.Connect();
  const int runs = request.archive().runs_size();
  const v1::ImportResponse response = client.Import(std::move(request));
  PrintMessage(
      response.known()
          ? fmt::format("These results are here already, as job {}. Nothing was added.", response.job_id())
          : fmt::format("Imported {} as job {}.", Count(runs, "run"), response.job_id()));
  PrintJob(client, {response.job_id()}, globals);
  return 0;
}

Action DeclareImport(CLI::App& command) {
  command.description("Store results from a spreadsheet, another Regatta or another tool, as one job");
  command.footer(R"(Examples:
  regatta import published.csv
  regatta import result_*.txt --machine dgx-a100      repeats of one MLPerf benchmark
  regatta import hyperfine.json --machine laptop)");
  const auto options = std::make_shared<ImportFlags>();
  command.add_option("FILE", options->files, "One or more files")->type_name("")->required();
  command
      .add_option("--format", options->import.format, "Their format (default: told from each file's content)")
      ->transform(CLI::IsMember(ImportFormats(), CLI::ignore_case));
  command.add_option("--machine", options->import.machine, "The machine's name, instead of any in the files")
      ->type_name("NAME");
  command
      .add_option("--workload", options->import.workload, "The workload's name, instead of any in the files")
      ->type_name("NAME");
  options->annotations.Declare(command);
  return [options](const Globals& globals) { return Import(*options, globals); };
}

const Registration<Command> kImportCommand({.name = "import",
                                            .order = {CommandGroup::kResults, 40},
                                            .declare = DeclareImport});

}  // namespace
}  // namespace regatta
