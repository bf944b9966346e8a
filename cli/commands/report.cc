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

// The runs behind the comparison's rows. If jobs were named, it adds their runs that have no result. It also
// adds the loads that missed their limits, which are not ranked but are part of their machine's curve.
std::vector<v1::Run> FetchRuns(Client& client, const v1::CompareRequest& request,
                               const v1::Comparison& comparison) {
  std::set<std::int64_t> jobs(request.job_ids().begin(), request.job_ids().end());
  std::set<std::int64_t> ranked;
  std::set<std::pair<std::string, std::string>> curves;
  for (const v1::Comparison::Row& row : comparison.rows()) {
    jobs.insert(row.job_id());
    curves.emplace(row.machine(), row.workload());
    ranked.insert(row.run_ids().begin(), row.run_ids().end());
  }
  std::vector<v1::Run> runs;
  for (const std::int64_t job : jobs) {
    for (v1::Run& run : client.ListRuns({job})) {
      const bool is_on_a_curve =
          !run.result().loads().empty() &&
          (request.workload().empty() || curves.contains({run.machine(), run.task().workload()}));
      if (ranked.contains(run.id()) || is_on_a_curve || (!run.has_result() && request.workload().empty()))
        runs.push_back(std::move(run));
    }
  }
  return runs;
}

// Fetches the telemetry of each point's first repeat, for a limited number of runs so that the report stays
// readable.
RawData FetchCurves(Client& client, const std::vector<v1::Run>& runs) {
  constexpr std::size_t kMostRuns = 48;
  RawData raw_data;
  for (const v1::Run& run : runs) {
    if (!run.has_result() || run.repeat() > 1 || raw_data.telemetry.size() == kMostRuns) continue;
    v1::Telemetry& telemetry = raw_data.telemetry[{run.id()}] = client.GetTelemetry({run.id()});
    // The cores get a chart for each run, so only a short report has them.
    if (runs.size() > 4)
      google::protobuf::erase_if(*telemetry.mutable_series(),
                                 [](const auto& each) { return each.device().starts_with("core:"); });
  }
  return raw_data;
}

std::string DefaultTitle(const v1::CompareRequest& request) {
  if (!request.workload().empty()) return "The latest results of " + request.workload();
  return fmt::format("Job{} {}", request.job_ids_size() > 1 ? "s" : "", fmt::join(request.job_ids(), ", "));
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
    const v1::CompareRequest asked = request(client);
    const v1::Comparison comparison = client.Compare(asked);
    const std::vector<v1::Run> runs = FetchRuns(client, asked, comparison);
    WriteOutput(options->file, RenderReport(options->title.empty() ? DefaultTitle(asked) : options->title,
                                            comparison, runs, FetchCurves(client, runs)));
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
