#include "cli/benchmark_text.h"
#include "cli/command.h"
#include "cli/follow.h"
#include "cli/render/job_view.h"
#include "cli/render/json.h"
#include "cli/render/units.h"
#include "cli/suite_file.h"
#include "core/error.h"

namespace regatta {
namespace {

struct Options {
  std::vector<std::string> words;
  std::string suite;
  std::map<std::string, std::string> settings;
  std::optional<std::string> selector;
  bool any = false;
  int priority = 0;
  bool smoke = false;
  bool dry_run = false;
  bool detach = false;
};

v1::Benchmark ParseBenchmark(std::span<const std::string> words) {
  v1::Benchmark benchmark;
  benchmark.set_workload(words[0]);
  for (const std::string& word : words.subspan(1)) {
    const std::size_t equals = word.find('=');
    if (equals == std::string::npos || equals == 0) {
      throw Invalid("expected NAME=VALUE, not '{}'; a sweep has no spaces, as in n=256,768", word);
    }
    v1::Axis& axis = *benchmark.add_sweep();
    axis.set_name(word.substr(0, equals));
    AddValues(axis, word.substr(equals + 1));
  }
  return benchmark;
}

Suite MakeSuite(const Options& options) {
  if (options.words.empty() == options.suite.empty()) {
    throw Invalid("name either a workload or a --suite; `regatta workloads` lists them");
  }
  if (options.smoke && options.suite.empty()) throw Invalid("--smoke shrinks a --suite");
  Suite suite = options.suite.empty()
                    ? Suite{.folder = std::filesystem::current_path()}
                    : LoadSuite(options.suite, options.smoke ? Scale::kSmoke : Scale::kFull);
  if (!options.words.empty()) *suite.spec.add_benchmarks() = ParseBenchmark(options.words);
  for (v1::Benchmark& benchmark : *suite.spec.mutable_benchmarks()) {
    for (const auto& [name, text] : options.settings) ApplySetting(benchmark, name, text);
  }
  if (options.selector) {
    // Most likely an unset variable in a script, which should not turn into the whole fleet.
    if (options.selector->empty()) throw Invalid("--on is empty; give a selector, or `all`");
    suite.spec.set_selector(*options.selector);
  }
  suite.spec.set_any(options.any);
  suite.spec.set_priority(options.priority);
  return suite;
}

int Run(const Options& options, const Globals& globals) {
  Suite suite = MakeSuite(options);
  Client client(globals.server);
  ResolvePaths(suite.spec, client.ListWorkloads(""), suite.folder);
  if (!options.dry_run) return SubmitJob(client, suite.spec, globals, options.detach);

  const std::vector<v1::Run> runs = client.PlanJob(suite.spec);
  Print(globals.json ? JobJson({}, runs)
                     : fmt::format("This would make {}.\n{}", Count(runs.size(), "run"),
                                   RenderRuns(runs, {}, StandardOutput())));
  return 0;
}

}  // namespace

Action DeclareRun(CLI::App& command) {
  command.description("Run a workload or a suite, and wait for the results");
  command.footer(R"(Examples:
  regatta run gemm n=768 workers=1,2,4 dtype=fp32,bf16     commas sweep
  regatta run gemm n=64..2048:x2 --on 'os=linux'           so do ranges: 1..4, 0..100:25
  regatta run mnist-train data=DIR --until 'val_accuracy>=0.88' --repeat 5
  regatta run transformer-infer model=xlm-roberta-base --profile
  regatta run gemm --duration 2s --detach
  regatta run --suite nightly.yaml --dry-run)");
  const auto options = std::make_shared<Options>();
  const auto add_setting = [&](const std::string& name, const std::string& type, const std::string& help) {
    command
        .add_option_function<std::string>(
            "--" + name, [options, name](const std::string& text) { options->settings[name] = text; }, help)
        ->type_name(type);
  };
  command.add_option("WORKLOAD", options->words, "A workload, and then its parameters as NAME=VALUE")
      ->type_name("");
  command.add_option("--suite", options->suite, "A built-in suite or a YAML file, instead of a workload")
      ->type_name("SUITE");
  command
      .add_option_function<std::string>(
          "--on", [options](const std::string& text) { options->selector = text; },
          "A label selector, or `all` (default: every agent that is online)")
      ->type_name("SELECTOR");
  command.add_flag("--any", options->any, "Use the first matching agent that is free, not every one");
  add_setting("repeat", "N", "Run each point N times, each in a fresh process");
  add_setting("duration", "TIME",
              "Measure for this long (default: until the rate is known to 1%, or for 10s)");
  add_setting("precision", "SHARE", "Stop early once the rate is known this well, as in 0.5%");
  add_setting("until", "TARGET", "Train until a score is reached, and report the time to it");
  add_setting("timeout", "TIME", "Fail a run that takes longer (default: an hour beyond its duration)");
  command.add_flag_callback(
      "--profile", [options] { options->settings["profile"] = "true"; },
      "Also find the operators that take the most time, in a pass of its own");
  command.add_flag("--smoke", options->smoke, "Shrink the suite, so that any CPU finishes it");
  command.add_option("--priority", options->priority, "Higher priorities start first (default: 0)")
      ->type_name("N");
  command.add_flag("--dry-run", options->dry_run, "Check the job and list its runs, without submitting it");
  command.add_flag("--detach", options->detach, "Print the job's number, and do not wait");

  return [options](const Globals& globals) { return Run(*options, globals); };
}

}  // namespace regatta
