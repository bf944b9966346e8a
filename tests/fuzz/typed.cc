// What people type, or save from an editor or a spreadsheet.

#include <absl/strings/str_split.h>

#include <stdexcept>

#include "base/durations.h"
#include "base/standard/latency_limits.h"
#include "base/utf8.h"
#include "cli/files/import_files.h"
#include "core/advice/demand.h"
#include "core/formats/common/format.h"
#include "core/plan/selector.h"
#include "core/plan/stopping.h"
#include "core/plan/sweep.h"
#include "core/prices/price.h"
#include "core/prices/price_file.h"
#include "core/schedule/cron.h"
#include "core/types/annotations.h"
#include "core/types/http_url.h"
#include "core/types/labels.h"
#include "core/uploads/file_patterns.h"
#include "core/uploads/ignore_rules.h"
#include "core/webhooks/webhook.h"
#include "loadgen/completion.h"
#include "loadgen/prompt_file.h"
#include "present/html/page_queries.h"
#include "rpc/endpoint.h"
#include "spec/benchmark_text.h"
#include "spec/expected_hardware_file.h"
#include "spec/schedule_file.h"
#include "spec/suite_file.h"
#include "tests/fuzz/targets.h"
#include "tests/support/messages.h"

namespace regatta::fuzz {
namespace {

void Require(bool holds) {
  if (!holds) throw std::logic_error("a property does not hold");
}

void Sweep(const std::string& text) {
  static const v1::Agent kAgent = ExampleAgent("a");
  if (!IsUtf8(text)) return;  // The programs refuse such arguments first.
  const std::vector<std::string> words = absl::StrSplit(text, ' ');
  const v1::Benchmark benchmark = ParseBenchmark(words, {});
  Require(
      !ExpandSweep(benchmark, kAgent.runtimes(0).workloads(benchmark.workload() == "gemm" ? 0 : 1)).empty());
}

void Schedule(const std::string& text) {
  const absl::Time now = absl::FromUnixSeconds(1'800'000'000);
  Require(Cron(text, "America/New_York").Next(now) > now);
}

void Ignore(const std::string& text) {
  IgnoreRules rules;
  rules.Add(text, "src/");
  Require(!rules.Ignores("elsewhere/a.txt", /*is_folder=*/false));
  rules.Ignores("src/data/a.txt", /*is_folder=*/false);
}

void Token(const std::string& text) {
  const std::string token = Endpoint::Parse(text).Token();
  Require(Endpoint::Parse(token).Token() == token);
}

// Where a reply is cut into reads makes no difference.
void Reply(const std::string& bytes) {
  const auto read = [&](std::size_t cut) {
    loadgen::CompletionReader reader;
    for (const std::string& part : {bytes.substr(0, cut), bytes.substr(cut)}) reader.Read(200, part, 1);
    const loadgen::Completion reply = reader.Finish(200, std::nullopt, 2);
    return std::tuple(reply.fault.has_value(), reply.gaps.size(), reply.output_tokens);
  };
  Require(read(0) == read(bytes.size() / 2));
}

void Limits(const std::string& text) {
  std::string spelling;
  try {
    spelling = FormatLatencyLimits(ParseLatencyLimits(text));
  } catch (const std::invalid_argument&) {
    return;
  }
  ParseLatencyLimits(spelling);
}

}  // namespace

Targets TypedTargets() {
  Targets targets = {
      {"completion", Reply},
      {"cron", Schedule},
      {"date", [](const std::string& text) { ParseDate(text); }},
      {"duration", [](const std::string& text) { Require(ParseDuration(text).count() >= 0); }},
      {"file-pattern",
       [](const std::string& text) { FilePattern(text.substr(0, text.find(' '))).Test(text); }},
      {"ignore-rules", Ignore},
      {"labels", [](const std::string& text) { ParseLabels(absl::StrSplit(text, ' ')); }},
      {"latency-limits", Limits},
      {"prompt-file", [](const std::string& text) { loadgen::ParsePromptFile("prompts", text); }},
      {"url", [](const std::string& text) { HttpUrl(text).loopback(); }},
      {"price-sheet", [](const std::string& text) { ReadPriceFile(ReadTextFile(AsFile(text))); }},
      {"demand", [](const std::string& text) { Demand(text).Describe(); }},
      {"page-query",
       [](const std::string& text) {
         const Query query(text);
         AdvicePage(ReadAdviceQuery(query, [](const std::string&) { return 1; }));
         HistoryPage(ReadHistoryQuery(query), "", false);
       }},
      {"expected-hardware",
       [](const std::string& text) { FormatExpectedHardware(ParseExpectedHardware(text, "x")); }},
      {"schedule-file", [](const std::string& text) { LoadSchedules(AsFile(text)); }},
      {"selector", [](const std::string& text) { Selector(text).Matches(ExampleAgent("a").labels()); }},
      {"suite", [](const std::string& text) { ParseSuite(text, "suite.yaml"); }},
      {"sweep", Sweep},
      {"tags",
       [](const std::string& text) {
         CheckTags(ParseTags(std::vector<std::string>(absl::StrSplit(text, ' '))));
       }},
      {"target", [](const std::string& text) { ParseTarget(text); }},
      {"token", Token},
      {"webhook-url", [](const std::string& text) { Require(PublicPartOfUrl(text).size() <= text.size()); }},
  };
  for (const std::string& format : ImportFormats()) {
    targets["import-" + format] = [format](const std::string& text) {
      ReadResults(std::vector{AsFile(text).string()}, {.format = format});
    };
  }
  return targets;
}

}  // namespace regatta::fuzz
