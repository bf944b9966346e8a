#include "cli/client/client.h"
#include "cli/commands/support/command.h"
#include "cli/commands/support/compare_request.h"
#include "cli/commands/support/job_filter.h"
#include "cli/commands/support/links.h"
#include "cli/terminal/terminal.h"
#include "present/html/page_queries.h"
#include "present/json/json.h"
#include "present/text/advice_view.h"
#include "spec/advice_text.h"

namespace regatta {
namespace {

int PrintAdvice(Client& client, const v1::CompareRequest& results, const std::string& workload,
                const v1::AdviceOptions& options, const Globals& globals) {
  v1::AdviseRequest request;
  *request.mutable_job_ids() = results.job_ids();
  request.set_workload(workload.empty() ? results.workload() : workload);
  request.set_selector(results.selector());
  *request.mutable_params() = results.params();
  *request.mutable_options() = options;
  const v1::Advice advice = client.Advise(request);
  if (globals.json) {
    Print(AdviceJson(advice, LinkTo(client, AdvicePage(request))));
  } else {
    Print(RenderAdvice(advice, StandardOutput()));
    PrintLink(client, AdvicePage(request));
  }
  return 0;
}

Action DeclareAdvise(CLI::App& command) {
  command.description("Say which machine to buy or rent for a demand, or score machines over a suite");
  command.footer(R"(Examples:
  regatta advise 17 --demand '2e9 tokens/day' prompt=512 output=128 --within 'ttft_p99<2s'
  regatta advise 18 19 --demand '90 epochs' --deadline 12h
  regatta advise resnet50-infer --demand '5M images/day' --months 36
  regatta advise 20 --baseline laptop --weight gemm=2       one score for each machine)");
  const auto results = DeclareResultSelection(command);
  const auto typed = std::make_shared<AdviceText>();
  const auto workload = std::make_shared<std::string>();
  AddFilterOption(command, "--demand", typed->demand, "AMOUNT",
                  "The work in each period, or once without a period");
  command.add_option("--within", typed->limits, "Limits that a point must keep; may be repeated")
      ->type_name("LIMITS")
      ->allow_extra_args(false);
  AddFilterOption(command, "--deadline", typed->deadline, "DURATION",
                  "The time in which each period's work must be done");
  AddFilterOption(command, "--months", typed->months, "N", "The horizon (default: 12)");
  AddFilterOption(command, "--max-utilisation", typed->max_utilisation, "SHARE",
                  "How busy a machine may be, to leave room for peaks (default: 100%)");
  command
      .add_option("--plan", typed->plans, "Only these of on-demand, reserved, spot and owned (default: all)")
      ->type_name("PLAN")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_flag("--prorate", typed->prorate,
                   "Take a machine's other devices to do as much as the measured ones");
  AddFilterOption(command, "--workload", *workload, "NAME", "Only the jobs' results of this workload");
  command
      .add_option("--across", typed->across, "Parameters that define the work, and may differ all the same")
      ->type_name("NAME")
      ->delimiter(',')
      ->allow_extra_args(false);
  AddFilterOption(command, "--baseline", typed->baseline, "MACHINE",
                  "The machine whose score is 1 (default: the slowest)");
  command
      .add_option("--weight", typed->weights, "A workload's weight in a score (default: 1); may be repeated")
      ->type_name("WORKLOAD=N")
      ->allow_extra_args(false);
  return [results, typed, workload](const Globals& globals) {
    const v1::AdviceOptions options = ParseAdviceOptions(*typed);
    Client client = globals.Connect();
    return PrintAdvice(client, results(client), *workload, options, globals);
  };
}

const Registration<Command> kAdviseCommand({.name = "advise",
                                            .order = {CommandGroup::kResults, 22},
                                            .declare = DeclareAdvise});

}  // namespace
}  // namespace regatta
