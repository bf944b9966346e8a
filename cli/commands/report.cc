#include "present/html/report.h"

#include <fmt/ranges.h>

#include <set>

#include "base/error.h"
#include "cli/client/client.h"
#include "cli/commands/support/command.h"
#include "cli/commands/support/compare_request.h"
#include "cli/terminal/terminal.h"
#include "present/json/json.h"

namespace regatta {
namespace {

struct ReportFlags {
  std::string file = "report.html";
  std::string title;
};

std::string MakeReport(Client& client, const v1::CompareRequest& request, const std::string& title) {
  constexpr std::size_t kMostCurves = 48;  // So that the report stays readable.
  const v1::Comparison comparison = client.Compare(request);
  std::set<std::int64_t> jobs(request.job_ids().begin(), request.job_ids().end());
  for (const v1::Comparison::Row& row : comparison.rows()) jobs.insert(row.job_id());
  std::vector<v1::Run> runs;
  for (const std::int64_t job : jobs) std::ranges::move(client.ListRuns({job}), std::back_inserter(runs));
  KeepRunsOfReport(runs, request, comparison);
  PageData data;
  data.AddText("title", title.empty() ? ReportTitle(request) : title);
  AddReport(data, comparison, runs,
            ReadCurves(runs, kMostCurves, [&](RunId run) { return client.GetTelemetry(run); }));
  return RenderReportFile(data);
}

Action DeclareReport(CLI::App& command) {
  command.description("Write a comparison as one HTML file, with charts, that opens offline");
  command.footer(
      "Examples:\n  regatta report 17 18 -o report.html\n  regatta report gemm --on 'os=linux' --title "
      "'Matrix products'");
  const auto options = std::make_shared<ReportFlags>();
  const auto request = DeclareCompareRequest(command);
  command.add_option("-o,--output", options->file, "Where to write")
      ->type_name("FILE")
      ->capture_default_str();
  command.add_option("--title", options->title, "The report's heading");
  return [options, request](const Globals& globals) {
    if (globals.json && options->file == "-")
      throw Invalid("--json and the report both want standard output");
    Client client = globals.Connect();
    WriteOutput(options->file, MakeReport(client, request(client), options->title));
    if (options->file != "-") PrintMessage(fmt::format("Wrote {}.", options->file));
    if (globals.json) Print(FileJson(options->file));
    return 0;
  };
}

const Registration<Command> kReportCommand({.name = "report",
                                            .order = {CommandGroup::kResults, 30},
                                            .declare = DeclareReport});

}  // namespace
}  // namespace regatta
