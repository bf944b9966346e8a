#include "base/error.h"
#include "cli/commands/support/command.h"
#include "cli/commands/support/follow.h"
#include "cli/commands/support/renting.h"
#include "cli/files/local_files.h"
#include "cli/terminal/terminal.h"
#include "present/json/json.h"
#include "present/json/rental_json.h"
#include "present/text/job_view.h"
#include "present/text/rental_view.h"
#include "present/text/units.h"
#include "spec/rent_options.h"
#include "spec/run_options.h"

namespace regatta {
namespace {

struct RunFlags {
  RunOptions what;
  std::optional<std::string> selector;
  RentOptions rent;
  bool yes = false;
  bool any = false;
  bool per_device = false;
  int priority = 0;
  bool dry_run = false;
  bool detach = false;
  bool fail_if_skipped = false;
};

void PrintDryRun(Client& client, const v1::JobSpec& spec, const Globals& globals) {
  const std::vector<v1::Run> runs = client.PlanJob(spec);
  const std::string table = RenderRuns(runs, {}, StandardOutput());
  if (!spec.has_rent()) {
    Print(globals.json ? JobJson({}, runs)
                       : fmt::format("This would make {}.\n{}", Count(runs.size(), "run"), table));
    return;
  }
  const v1::PlanRentalsResponse plan = client.PlanRentals(spec);
  Print(globals.json ? RentalPlanJson(plan, runs) : RenderRentalPlan(plan, StandardOutput()) + table);
}

int Run(const RunFlags& options, const Globals& globals) {
  Suite suite = options.what.MakeSuite(globals.command);
  if (options.selector) suite.spec.set_selector(*options.selector);
  suite.spec.set_any(options.any);
  suite.spec.set_per_device(options.per_device);
  suite.spec.set_priority(options.priority);
  options.rent.Apply(suite.spec);
  Client client = globals.Connect();
  ResolveLocalFiles(client, suite.spec, suite.folder, /*send=*/!options.dry_run);
  if (options.dry_run) {
    PrintDryRun(client, suite.spec, globals);
    return 0;
  }
  AgreeToRent(client, suite.spec, options.yes);
  return SubmitJob(client, suite.spec, globals, options.detach, options.fail_if_skipped);
}

Action DeclareRun(CLI::App& command) {
  command.description("Run a workload or a suite, and wait for the results");
  command.footer(R"(Examples:
  regatta run gemm n=768 workers=1,2,4 dtype=fp32,bf16     commas sweep
  regatta run gemm n=64..2048:x2 --on 'os=linux'           so do ranges: 1..4, 0..100:25
  regatta run mnist-train data=DIR --until 'val_accuracy>=0.88' --repeat 5
  regatta run transformer-infer model=xlm-roberta-base --profile
  regatta run resnet50-train batch=256 devices=1,2,4
  regatta run command batch=32,64 --upload . --parse keras -- python train.py --batch {batch}
  regatta run model file=ranker.pt input=f32:64x512 check=cpu
  regatta run llm-serve url=http://127.0.0.1:8000/v1 concurrency=1,4,16
  regatta run llm-serve rate=max --within 'ttft_p99<2s' -- vllm serve MODEL --port {port}
  regatta run --suite llm --rent aws:p4d.24xlarge,aws:g5.xlarge --on name=laptop --max-cost 20
  regatta run gemm --duration 2s --detach
  regatta run --suite nightly.yaml --dry-run)");
  const auto options = std::make_shared<RunFlags>();
  options->what.Declare(command);
  AddSelectorOption(command, options->selector,
                    "A label selector, or `all` (default: every agent that is online)");
  options->rent.Declare(command);
  AddYesFlag(command, options->yes);
  command.add_flag("--any", options->any, "Use the first matching agent that is free, not every one");
  command.add_flag("--per-device", options->per_device,
                   "Make each run on every accelerator of an agent in turn");
  command.add_option("--priority", options->priority, "Higher priorities start first (default: 0)")
      ->type_name("N");
  command.add_flag("--dry-run", options->dry_run, "Check the job and list its runs, without submitting it");
  command.add_flag("--detach", options->detach, "Print the job's number, and do not wait");

  AddFailIfSkippedFlag(command, options->fail_if_skipped);
  return [options](const Globals& globals) { return Run(*options, globals); };
}

const Registration<Command> kRunCommand(
    {.name = "run", .order = {CommandGroup::kJobs, 10}, .declare = DeclareRun, .takes_program = true});

}  // namespace
}  // namespace regatta
