#include <algorithm>

#include "base/durations.h"
#include "base/error.h"
#include "cli/commands/support/command.h"
#include "cli/commands/support/follow.h"
#include "cli/files/local_files.h"
#include "cli/terminal/terminal.h"
#include "core/compare/significance.h"
#include "core/plan/command.h"
#include "core/plan/stopping.h"
#include "present/json/json.h"
#include "spec/annotation_options.h"
#include "spec/benchmark_text.h"
#include "spec/command_options.h"

namespace regatta {
namespace {

struct AbFlags {
  std::vector<std::string> words;
  std::vector<std::string> a;
  std::vector<std::string> b;
  std::optional<std::string> selector;
  std::string budget = "60s";
  std::string margin = "2%";
  std::string gate;
  bool require_verdict = false;
  std::string timeout;
  CommandOptions command;
  AnnotationOptions annotations;
};

bool IsParameter(const std::string& word) { return word.find('=') < word.find_first_of(" /"); }

// Each text is parameters or, for `command` and `llm-serve`, a command line with quotes and no other shell
// syntax.
v1::Sides::Side ParseSide(const std::vector<std::string>& texts, const std::string& workload) {
  v1::Sides::Side side;
  for (const std::string& text : texts) {
    const std::vector<std::string> words = SplitCommand(text);
    if (!UsesPyTorch(workload) && !std::ranges::all_of(words, IsParameter)) {
      side.mutable_command()->mutable_argv()->Assign(words.begin(), words.end());
    } else if (std::ranges::all_of(words, IsParameter)) {
      for (const std::string& word : words) *side.add_params() = ParseAxis(word);
    } else {
      *side.add_params() = ParseAxis(text);  // One value with spaces in it.
    }
  }
  return side;
}

v1::JobSpec MakeSpec(const AbFlags& options, const Globals& globals) {
  v1::JobSpec spec;
  spec.set_selector(options.selector.value_or(""));
  spec.set_any(true);
  v1::Benchmark& benchmark = *spec.add_benchmarks() = ParseBenchmark(options.words, globals.command);
  options.command.Apply(benchmark);
  if (!options.timeout.empty()) ApplySetting(benchmark, "timeout", options.timeout);
  v1::Sides& sides = *benchmark.mutable_sides();
  *sides.mutable_a() = ParseSide(options.a, benchmark.workload());
  *sides.mutable_b() = ParseSide(options.b, benchmark.workload());
  *sides.mutable_budget() = ToProto(ParseDuration(options.budget));
  sides.set_margin(ParseShare("margin", options.margin));
  options.annotations.Apply(spec);
  return spec;
}

int Run(const AbFlags& options, const Globals& globals) {
  const double allowed = options.gate.empty() ? 1 : ParseShare("--fail-if-slower", options.gate);
  v1::JobSpec spec = MakeSpec(options, globals);
  Client client = globals.Connect();
  ResolveLocalFiles(client, spec, std::filesystem::current_path());
  const JobId job = StartJob(client, spec);
  const bool over = AwaitJob(client, job, OnInterrupt::kCancel).has_value();
  const v1::Run run = client.ListRuns(job).at(0);
  const v1::Verdict& verdict = run.result().verdict();
  const bool slower = IsSlowerBy(verdict, allowed);
  const bool undecided = options.require_verdict && (!run.has_result() || verdict.answer() == "inconclusive");
  const bool tripped = slower || undecided;
  if (globals.json) {
    Print(AbRunJson(run, tripped));
  } else if (over) {
    PrintJob(client, job, globals);
  }
  if (!over) return kInterrupted;
  if (slower) {
    PrintMessage(fmt::format("B is slower by more than {}.", options.gate));
  } else if (!run.has_result()) {
    PrintMessage("There is no verdict.");
  } else if (undecided) {
    PrintMessage(
        "The verdict is inconclusive, which --require-verdict fails. A longer --budget may settle it.");
  } else if (verdict.ratio().has_low() && verdict.ratio().low() < 1 - allowed) {
    PrintMessage(fmt::format(
        "NOT DECIDED: the interval does not rule out that B is slower by more than {}.{}", options.gate,
        verdict.answer() == "inconclusive" ? " --require-verdict makes that exit with 1." : ""));
  }
  return tripped || !run.has_result() ? 1 : 0;
}

Action DeclareAb(CLI::App& command) {
  command.description("Find out whether B is faster than A, by letting them take turns on one agent");
  command.footer(R"(Examples:
  regatta ab gemm n=768 --a threads=1 --b threads=2
  regatta ab resnet50-infer --a runtime=old --b runtime=new --fail-if-slower 3%
  regatta ab command --a 'python /src/old.py' --b 'python /src/new.py' --budget 10m
  regatta ab command --a level=1 --b level=9 -- gzip -{level} -k -c /data/corpus)");
  const auto options = std::make_shared<AbFlags>();
  command.add_option("WORKLOAD", options->words, "A workload, and then the parameters that both sides share")
      ->type_name("")
      ->required();
  command.add_option("--a", options->a, "What is known: its parameters, or its command line")
      ->type_name("NAME=VALUE");
  command.add_option("--b", options->b, "What is tried against it")->type_name("NAME=VALUE")->required();
  AddSelectorOption(command, options->selector,
                    "Use the first free agent that matches (default: any that is online)");
  command
      .add_option("--budget", options->budget, "How long to go on. There are always three pairs of processes")
      ->type_name("TIME")
      ->capture_default_str();
  command.add_option("--margin", options->margin, "The difference that counts as none")
      ->type_name("SHARE")
      ->capture_default_str();
  command
      .add_option("--fail-if-slower", options->gate,
                  "Exit with 1 if B is found slower, and by more than this")
      ->type_name("SHARE");
  command.add_flag("--require-verdict", options->require_verdict,
                   "Exit with 1 if the verdict is inconclusive");
  command
      .add_option("--timeout", options->timeout, "Fail if it takes longer (default: only if it falls silent)")
      ->type_name("TIME");
  options->command.Declare(command);
  options->annotations.Declare(command);
  return [options](const Globals& globals) { return Run(*options, globals); };
}

const Registration<Command> kAbCommand(
    {.name = "ab", .order = {CommandGroup::kJobs, 20}, .declare = DeclareAb, .takes_program = true});

}  // namespace
}  // namespace regatta
