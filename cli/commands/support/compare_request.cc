#include "cli/commands/support/compare_request.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include "base/error.h"
#include "cli/commands/support/command.h"
#include "core/types/annotations.h"
#include "spec/benchmark_text.h"

namespace regatta {
namespace {

struct ResultSelection {
  std::vector<std::string> words;
  std::optional<std::string> selector;
};

struct Options {
  std::string baseline;
  std::string by;
  std::string plan;
  bool prorate = false;
  bool across_commands = false;
  std::vector<std::string> bounds;
  std::string score = "mean";
};

// A job cannot have a workload's name, so a word that names no job is a workload.
void AddJobOrWorkload(Client& client, const std::string& word, bool may_be_workload,
                      v1::CompareRequest& request) {
  try {
    request.add_job_ids(ResolveJob(client, word).value);
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::kNotFound || !may_be_workload || absl::EqualsIgnoreCase(word, kLastJob))
      throw;
    request.set_workload(word);
  }
}

v1::CompareRequest SelectResults(Client& client, const ResultSelection& typed) {
  v1::CompareRequest request;
  for (const std::string& word : typed.words) {
    if (absl::StrContains(word, '=')) {
      const v1::Axis axis = ParseAxis(word);
      if (axis.values_size() > 1)
        throw Invalid("'{}' has several values; leave it out to see them all", word);
      (*request.mutable_params())[axis.name()] = axis.values(0);
    } else {
      AddJobOrWorkload(client, word, &word == typed.words.data(), request);
    }
  }
  request.set_selector(typed.selector.value_or(""));
  return request;
}

v1::CompareRequest WithOptions(v1::CompareRequest request, const Options& typed) {
  v1::CompareOptions& options = *request.mutable_options();
  options.set_baseline(typed.baseline);
  options.set_by(typed.by);
  options.set_plan(typed.plan);
  options.set_prorate(typed.prorate);
  options.set_across_commands(typed.across_commands);
  options.mutable_bounds()->Assign(typed.bounds.begin(), typed.bounds.end());
  options.set_drop_extremes(typed.score == "mlperf");
  return request;
}

}  // namespace

std::function<v1::CompareRequest(Client&)> DeclareResultSelection(CLI::App& command) {
  const auto options = std::make_shared<ResultSelection>();
  command
      .add_option(
          "JOB", options->words,
          "Jobs' numbers or names, or a workload for its latest results; then NAME=VALUE to narrow them")
      ->type_name("")
      ->required();
  AddSelectorOption(command, options->selector, "Only results from the agents that match");
  return [options](Client& client) { return SelectResults(client, *options); };
}

std::function<v1::CompareRequest(Client&)> DeclareCompareRequest(CLI::App& command) {
  const auto results = DeclareResultSelection(command);
  const auto options = std::make_shared<Options>();
  command.add_option("--baseline", options->baseline, "What speed-ups are relative to (default: the worst)")
      ->type_name("MACHINE");
  command
      .add_option("--by", options->by,
                  "What to rank by (default: the time to a target, or else the throughput)")
      ->type_name("METRIC");
  command
      .add_option("--where", options->bounds,
                  "Rank each machine's best point within a bound; may be repeated")
      ->type_name("BOUND")
      ->allow_extra_args(false);
  command
      .add_option("--plan", options->plan,
                  "Take today's on-demand, reserved, spot or owned prices, not those that the runs kept")
      ->type_name("PLAN");
  command.add_flag("--across-commands", options->across_commands,
                   "Rank different command lines against each other");
  command.add_flag("--prorate", options->prorate, "Charge a run on part of a machine for that part alone");
  command
      .add_option("--score", options->score,
                  "mlperf drops the fastest and the slowest repeat of a time to a target")
      ->transform(CLI::IsMember({"mean", "mlperf"}, CLI::ignore_case));
  return [results, options](Client& client) { return WithOptions(results(client), *options); };
}

}  // namespace regatta
