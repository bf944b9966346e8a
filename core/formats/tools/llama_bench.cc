#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <set>

#include "base/error.h"
#include "base/origin.h"
#include "base/registry.h"
#include "core/formats/common/format.h"
#include "core/formats/text/logged_values.h"
#include "core/formats/tools/llama_bench_reader.h"
#include "core/metrics/definitions.h"
#include "core/metrics/values.h"

namespace regatta {
namespace {

// llama-bench times a prompt and a generation as separate tests. One of each, with the same settings, make a
// run.
struct LlamaRun {
  const LlamaTest* prompt = nullptr;
  const LlamaTest* generation = nullptr;  // It may have a prompt too, from -pg.

  const LlamaTest& any() const { return generation != nullptr ? *generation : *prompt; }
};

// With several lengths of either, no two belong together more than others, so each test is a run.
std::vector<LlamaRun> PairTests(const std::vector<LlamaTest>& tests) {
  const auto setting = [](const LlamaTest& test) { return std::tie(test.settings, test.depth); };
  std::map<std::tuple<LlamaTest::Settings, std::int64_t>, std::set<std::pair<std::int64_t, std::int64_t>>>
      lengths;
  for (const LlamaTest& test : tests) {
    if (test.prompt == 0 || test.generated == 0) lengths[setting(test)].emplace(test.prompt, test.generated);
  }
  std::vector<LlamaRun> runs;
  for (const LlamaTest& test : tests) {
    const bool follows_its_prompt = !runs.empty() && runs.back().generation == nullptr && test.prompt == 0 &&
                                    setting(*runs.back().prompt) == setting(test) &&
                                    lengths[setting(test)].size() == 2;
    if (!follows_its_prompt) runs.emplace_back();
    (test.generated > 0 ? runs.back().generation : runs.back().prompt) = &test;
  }
  return runs;
}

void ReportLlamaRun(const LlamaRun& run, v1::Result& result) {
  constexpr double kUnsteadyShare = 0.1;
  for (const auto& [name, value] : run.any().settings) (*result.mutable_environment())[name] = value;
  for (const LlamaTest* test : {run.prompt, run.generation}) {
    if (test == nullptr || test->deviation <= kUnsteadyShare * test->rate) continue;
    AddFlag(result, "unsteady",
            fmt::format("llama-bench's repetitions differed by ±{:.0f}%", 100 * test->deviation / test->rate),
            "Stop other work on the machine.");
  }
  if (run.prompt) SetDefinedValue(result, "prefill_throughput", run.prompt->rate);
  if (!run.generation) return;
  const LlamaTest& test = *run.generation;
  const auto generated = static_cast<double>(test.generated);
  if (test.prompt > 0) {  // Its rate counts the prompt's tokens too.
    SetDefinedValue(result, "token_throughput",
                    test.rate * generated / (generated + static_cast<double>(test.prompt)));
    return;
  }
  SetValue(result, "throughput", test.rate, "tokens/s");
  if (!run.prompt) return;
  const double seconds =
      (static_cast<double>(run.prompt->prompt) / run.prompt->rate) + (generated / test.rate);
  SetDefinedValue(result, "token_throughput", generated / seconds);
  AddAssumption(
      result,
      fmt::format("token_throughput and its cost add up llama-bench's two tests. It generated after {} "
                  "cached tokens, where a real request would have {}.",
                  test.depth, test.depth + run.prompt->prompt));
}

class LlamaBenchParser final : public LogParser {
 public:
  void Read(std::string_view line, bool /*final*/) override {
    try {
      reader_.Read(line);
    } catch (const Error& error) {
      fault_ = error.what();
    }
  }

  void Finish(v1::Result& result) const override {
    const std::vector<LlamaRun> runs = PairTests(reader_.tests());
    if (!fault_.empty() || runs.empty()) {
      FlagMissing(
          result, "throughput",
          fault_.empty() ? "never appeared: llama-bench printed no test" : "could not be read: " + fault_);
      return;
    }
    ReportLlamaRun(runs.back(), result);
    NoteRuns(result, static_cast<int>(runs.size()));
  }

 private:
  LlamaBenchReader reader_;
  std::string fault_;
};

// Those that say which point a run is: the usual ones, and any other that differs within the file.
std::set<std::string> LlamaParameterNames(const std::vector<LlamaTest>& tests) {
  std::set<std::string> names = {"model", "threads", "ngl"};
  for (const LlamaTest& test : tests) {
    for (const auto& [name, value] : test.settings) {
      const auto first = tests[0].settings.find(name);
      if (first == tests[0].settings.end() || first->second != value) names.insert(name);
    }
  }
  return names;
}

void ReadLlamaBench(const TextFile& file, const ImportNames& /*names*/, v1::Archive& archive) {
  LlamaBenchReader reader;
  for (int number = 1; const std::string_view line : absl::StrSplit(file.text, '\n'))
    At(file.Place(number++), [&] { reader.Read(line); });
  if (reader.is_within_a_test()) throw Invalid("{} is cut off in the middle of a test", file.name);
  if (reader.tests().empty()) throw Invalid("{} has no finished test of llama-bench", file.name);
  const std::set<std::string> names = LlamaParameterNames(reader.tests());
  for (const LlamaRun& found : PairTests(reader.tests())) {
    v1::Run& run = AddRun(archive, "", "llama-bench");
    const LlamaTest& test = found.any();
    auto& params = *run.mutable_task()->mutable_params();
    for (const auto& [name, value] : test.settings) {
      if (names.contains(name)) params[name] = value;
    }
    params["prompt"] = std::to_string((found.prompt != nullptr ? *found.prompt : test).prompt);
    params["output"] = std::to_string(test.generated);
    params["depth"] = std::to_string(test.depth);
    ReportLlamaRun(found, *run.mutable_result());
  }
}

const Registration<Format> kLlamaBench(
    {.name = "llama-bench",
     .order = 160,
     .make_parser = MakeParser<LlamaBenchParser>,
     .signature = R"((?i)\bavg_ts\b|\btest[ \xc2\xa0]*[|\t][ \xc2\xa0]*t/s\b)",
     .read = ReadLlamaBench});

}  // namespace
}  // namespace regatta
