#include <filesystem>

#include "cli/client/client.h"
#include "cli/commands/support/command.h"
#include "cli/terminal/terminal.h"
#include "core/metrics/quantity.h"
#include "core/uploads/manifest.h"
#include "present/json/json.h"
#include "present/text/table.h"

namespace regatta {
namespace {

std::string RenderKeptFiles(const std::vector<v1::KeptFile>& files) {
  Table table;
  for (const v1::KeptFile& file : files) {
    table.StartRow();
    table.SetNumber("run", std::to_string(file.run_id()));
    table.SetNumber("size", FormatQuantity(static_cast<double>(file.size()), "bytes"));
    table.Set("path", {file.path()});
  }
  return table.Render(StandardOutput());
}

// Each run has its own folder. So a job cannot choose a name such as `.git/hooks/…` directly in the user's.
std::vector<std::string> FetchKeptFiles(Client& client, const std::vector<v1::KeptFile>& files,
                                        const std::filesystem::path& folder) {
  std::vector<std::string> written;
  for (const v1::KeptFile& file : files) {
    CheckRelativePath(file.path());
    const std::filesystem::path target = folder / fmt::format("run-{}", file.run_id()) / file.path();
    std::error_code error;
    std::filesystem::create_directories(target.parent_path(), error);
    if (error) throw Invalid("cannot make the folder {}: {}", target.parent_path().string(), error.message());
    WriteOutput(target, client.GetKeptFile({file.run_id()}, file.path()));
    written.push_back(target);
  }
  return written;
}

Action DeclareFiles(CLI::App& command) {
  command.description("List or fetch the files that a job's commands kept with --keep");
  command.footer("Examples:\n  regatta files 17\n  regatta files last -o results");
  const auto job = AddJobArgument(command);
  const auto folder = std::make_shared<std::string>();
  command.add_option("-o,--output", *folder, "Write them to DIR/run-N/, for each run N")->type_name("DIR");

  return [job, folder](const Globals& globals) {
    Client client = globals.Connect();
    const v1::Job found = client.GetJob(job(client)).job();
    const std::vector<v1::KeptFile> files = client.ListKeptFiles({found.id()});
    const auto written =
        folder->empty() ? std::vector<std::string>() : FetchKeptFiles(client, files, *folder);
    Print(globals.json ? KeptFilesJson({found.id()}, files, written) : RenderKeptFiles(files));
    if (!written.empty())
      PrintMessage(fmt::format("Wrote {} to {}.", Count(written.size(), "file"), *folder));
    if (files.empty()) {
      PrintMessage(fmt::format(
          "Job {} has no files. {}", found.id(),
          found.has_raw_data_pruned_at() ? "Its raw data was pruned." : "A command keeps them with --keep."));
    }
    return 0;
  };
}

const Registration<Command> kFilesCommand({.name = "files",
                                           .order = {CommandGroup::kResults, 60},
                                           .declare = DeclareFiles});

}  // namespace
}  // namespace regatta
