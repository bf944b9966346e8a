#include <fmt/ranges.h>

#include "cli/client.h"
#include "cli/command.h"
#include "cli/render/json.h"
#include "cli/render/task_columns.h"
#include "core/partition.h"

namespace regatta {
namespace {

using Row = v1::Comparison::Row;

std::string RenderGroup(const std::vector<const Row*>& rows, const std::string& by, const Screen& screen) {
  std::vector<const Params*> params;
  params.reserve(rows.size());
  for (const Row* row : rows) params.push_back(&row->params());
  const ParamColumns param_columns(params);
  const std::optional<double> best = ValueOf(rows[0]->metrics(), "speedup");
  Table table;
  for (const Row* row : rows) {
    table.StartRow();
    table.Set("machine", {row->machine()});
    table.Set("device", {row->device()});
    table.SetNumber("job", std::to_string(row->job_id()));
    param_columns.Set(table, row->params());
    table.SetNumber("repeats", std::to_string(row->repeats()));
    SetMetric(table, row->metrics(), by);
    SetMetric(table, row->metrics(), "speedup");
    const std::optional<double> speedup = ValueOf(row->metrics(), "speedup");
    table.Set("#bar", {.tone = Tone::kAccent,
                       .bar = speedup && best ? std::optional(*speedup / *best) : std::nullopt});
    std::vector<std::string> remarks(row->flags().begin(), row->flags().end());
    if (!row->metrics().contains(by)) remarks.push_back("no " + by);
    table.Set("#remarks", {fmt::to_string(fmt::join(remarks, ", ")), Tone::kWarning});
  }
  return param_columns.Title(rows[0]->workload(), screen) + table.Render(screen, 2);
}

std::string RenderComparison(const v1::Comparison& comparison, const Screen& screen) {
  std::vector<const Row*> rows;
  for (const Row& row : comparison.rows()) rows.push_back(&row);
  std::vector<std::string> blocks;
  for (const auto& group : Partition(rows, [](const Row* row) { return row->group(); })) {
    blocks.push_back(RenderGroup(group, comparison.by(), screen));
  }
  if (!comparison.notes().empty()) blocks.emplace_back();
  for (const std::string& note : comparison.notes())
    blocks.back() += screen.Paint(note, Tone::kWarning) + "\n";
  return fmt::to_string(fmt::join(blocks, "\n"));
}

}  // namespace

Action DeclareCompare(CLI::App& command) {
  command.description("Rank the results of one or more jobs, like with like");
  command.footer(
      "Examples:\n  regatta compare 17\n  regatta compare 17 18 --baseline laptop\n  regatta compare 19 --by "
      "time_to_target");
  struct Options {
    std::vector<std::string> jobs;
    std::string baseline;
    std::string by;
  };
  const auto options = std::make_shared<Options>();
  command.add_option("JOB", options->jobs, "Jobs' numbers")->type_name("")->required();
  command
      .add_option("--baseline", options->baseline, "What speed-ups are relative to (default: the slowest)")
      ->type_name("MACHINE");
  command.add_option("--by", options->by, "What to rank by (default: throughput)")->type_name("METRIC");

  return [options](const Globals& globals) {
    v1::CompareJobsRequest request;
    for (const std::string& job : options->jobs) request.add_job_ids(ParseJobId(job).value);
    request.set_baseline(options->baseline);
    request.set_by(options->by);
    const v1::Comparison comparison = Client(globals.server).CompareJobs(request);
    Print(globals.json ? ComparisonJson(comparison) : RenderComparison(comparison, StandardOutput()));
    return 0;
  };
}

}  // namespace regatta
