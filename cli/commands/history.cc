#include <absl/strings/ascii.h>

#include "cli/client/client.h"
#include "cli/commands/support/command.h"
#include "cli/commands/support/job_filter.h"
#include "cli/commands/support/links.h"
#include "cli/terminal/terminal.h"
#include "core/history/by_commit.h"
#include "core/types/annotations.h"
#include "present/html/page_queries.h"
#include "present/json/json.h"
#include "present/text/history_view.h"
#include "spec/benchmark_text.h"
#include "spec/past_time.h"

namespace regatta {
namespace {

struct HistoryFlags {
  v1::GetHistoryRequest request;
  std::vector<std::string> params;
  std::vector<std::string> tags;
  std::optional<std::string> selector;
  std::string since;
  std::string by = "time";
  int limit = 0;
  int max_series = 0;
};

v1::GetHistoryRequest MakeHistoryRequest(const HistoryFlags& options) {
  v1::GetHistoryRequest request = options.request;
  for (const std::string& word : options.params) {
    const v1::Axis axis = ParseAxis(word);
    if (axis.values_size() > 1) throw Invalid("'{}' has several values; leave it out to see them all", word);
    (*request.mutable_params())[absl::AsciiStrToLower(axis.name())] = axis.values(0);
  }
  *request.mutable_tags() = ParseTags(options.tags);
  request.set_selector(options.selector.value_or(""));
  if (!options.since.empty()) *request.mutable_since() = ParsePastTime(options.since);
  request.set_limit(options.limit);
  request.set_max_series(options.max_series);
  return request;
}

int PrintHistory(const HistoryFlags& options, const Globals& globals) {
  const v1::GetHistoryRequest request = MakeHistoryRequest(options);
  Client client = globals.Connect();
  const v1::GetHistoryResponse response = client.GetHistory(request);
  const bool by_commit = options.by == "commit";
  std::vector<v1::MetricHistory> series(response.series().begin(), response.series().end());
  if (by_commit) series = GroupEachByCommit(std::move(series));
  if (globals.json) {
    Print(HistoryJson(series, response.more()));
  } else {
    for (const v1::MetricHistory& each : series)
      Print((&each == series.data() ? "" : "\n") + RenderHistory(each, by_commit, StandardOutput()));
    PrintLink(client, HistoryPage(request, options.since, by_commit));
  }
  if (response.more())
    PrintMessage("There are more series. Narrow them with NAME=VALUE or --machine, or raise --max-series.");
  return 0;
}

Action DeclareHistory(CLI::App& command) {
  command.description("Draw a metric over time or over commits, with its findings marked");
  command.footer(R"(Examples:
  regatta history gemm n=768
  regatta history my-trainer --tag branch=main --by commit
  regatta history resnet50-train --metric power --machine laptop --since 30d)");
  const auto options = std::make_shared<HistoryFlags>();
  command.add_option("WORKLOAD", *options->request.mutable_workload(), "A workload, or a command's own name")
      ->type_name("")
      ->required();
  command.add_option("PARAM", options->params, "NAME=VALUE, to narrow its points")->type_name("");
  AddFilterOption(command, "--metric", *options->request.mutable_metric(), "METRIC",
                  "What to draw (default: its speed)");
  command.add_option("--by", options->by, "One value for each job, or for each commit")
      ->transform(CLI::IsMember({"time", "commit"}, CLI::ignore_case))
      ->capture_default_str();
  AddTagsOption(command, "--tag", options->tags, "Only jobs with this tag");
  AddFilterOption(command, "--since", options->since, "TIME", "Only jobs since then, as in 7d or 2026-03-01");
  AddFilterOption(command, "--machine", *options->request.mutable_machine(), "NAME", "Only this machine");
  AddSelectorOption(command, options->selector, "Only the agents that match");
  command.add_option("--limit", options->limit, "The most jobs in a series (default: 50)")->type_name("N");
  command
      .add_option("--max-series", options->max_series,
                  "The most points and machines (default: the 10 newest)")
      ->type_name("N");
  return [options](const Globals& globals) { return PrintHistory(*options, globals); };
}

const Registration<Command> kHistoryCommand({.name = "history",
                                             .order = {CommandGroup::kResults, 25},
                                             .declare = DeclareHistory});

}  // namespace
}  // namespace regatta
