#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <re2/re2.h>

#include <cmath>
#include <sstream>

#include "base/error.h"
#include "base/origin.h"
#include "base/plain_spaces.h"
#include "base/printable.h"
#include "base/registry.h"
#include "core/formats/common/format.h"
#include "core/formats/text/logged_values.h"
#include "core/formats/text/numbers.h"
#include "core/metrics/definitions.h"
#include "core/metrics/distributions.h"
#include "core/metrics/values.h"
#include "core/types/run_state.h"

namespace regatta {
namespace {

// What one of `vllm bench serve`, `throughput` and `latency` reported, by the names of its JSON.
struct VllmRun {
  std::optional<double> Find(const std::string& name) const {
    return numbers.contains(name) ? std::optional(numbers.at(name)) : std::nullopt;
  }

  std::string workload;
  std::string model;
  std::map<std::string, double> numbers;
};

// Empty for a line of the summary that is not used. Older releases and SGLang's copy spell some differently.
std::string VllmKeyOf(const std::string& label) {
  static const std::map<std::string, std::string> kKeys = {
      {"successful requests", "completed"},
      {"failed requests", "failed"},
      {"maximum request concurrency", "max_concurrency"},
      {"max request concurrency", "max_concurrency"},
      {"request rate configured (rps)", "request_rate"},
      {"traffic request rate", "request_rate"},
      {"benchmark duration (s)", "duration"},
      {"total input tokens", "total_input_tokens"},
      {"total generated tokens", "total_output_tokens"},
      {"request throughput (req/s)", "request_throughput"},
      {"request goodput (req/s)", "request_goodput"},
      {"output token throughput (tok/s)", "output_throughput"},
      {"total num prompt tokens", "total_input_tokens"},
      {"total num output tokens", "total_output_tokens"}};
  static const RE2 kTime(R"((median|p\d\d) (ttft|tpot|itl|e2el|e2e latency) \(ms\))");
  if (std::string statistic, name; RE2::FullMatch(label, kTime, &statistic, &name))
    return fmt::format("{}_{}_ms", statistic, name == "e2e latency" ? "e2el" : name);
  return kKeys.contains(label) ? kKeys.at(label) : "";
}

class VllmLog {
 public:
  // Throws on a figure that is not a number.
  void Read(std::string_view typed) {
    const std::string line = WithPlainSpaces(typed);
    static const RE2 kThroughput(
        R"(Throughput: (\S+) requests/s, \S+ (?:total )?tokens/s(?:, (\S+) output tokens/s)?)", RE2::Latin1);
    static const RE2 kLatency(R"((Avg|\d\d)(?:% percentile)? latency: (\S+) seconds)", RE2::Latin1);
    // A launcher may put its own words before each line.
    static const RE2 kFigure(R"(([A-Z][\w ]*?(?: \([\w/]+\))?):\s+(\S+)\s*$)", RE2::Latin1);
    std::string first;
    std::string second;
    if (line.find("Serving Benchmark Result") != std::string_view::npos) {
      Begin("vllm-serve");
    } else if (RE2::PartialMatch(line, kThroughput, &first, &second)) {
      Begin("vllm-throughput");
      Take("request_throughput", first);
      if (!second.empty()) Take("output_throughput", second);
    } else if (RE2::PartialMatch(line, kLatency, &first, &second)) {
      if (first == "Avg") Begin("vllm-latency");
      Take(first == "Avg" ? "avg_latency" : fmt::format("p{}_e2el_ms", first), second,
           first == "Avg" ? 1 : 1e3);
    } else if (line.find("==========") != std::string_view::npos) {
      is_open_ = false;
    } else if (RE2::PartialMatch(line, kFigure, &first, &second)) {
      Take(VllmKeyOf(absl::AsciiStrToLower(first)), second);
    }
  }

  const std::vector<VllmRun>& runs() const { return runs_; }

 private:
  void Begin(const char* workload) {
    constexpr std::size_t kMostRuns = 10'000;
    if (runs_.size() == kMostRuns) throw Invalid("there are more than {} runs", kMostRuns);
    runs_.push_back({.workload = workload});
    is_open_ = true;
  }

  void Take(const std::string& key, const std::string& text, double factor = 1) {
    const bool is_unlimited = text == "inf" || text == "set";  // SGLang prints `not set`.
    if (is_open_ && !key.empty() && !is_unlimited)
      runs_.back().numbers[key] = factor * ParseNumber(Printable(text), DecimalMark::kPoint);
  }

  std::vector<VllmRun> runs_;
  bool is_open_ = false;
};

VllmRun ReadVllmObject(const nlohmann::json& object) {
  if (!object.is_object()) throw Invalid("a result is not a JSON object");
  VllmRun run{.workload = object.contains("avg_latency") ? "vllm-latency" : "vllm-serve"};
  if (object.contains("model_id") && object["model_id"].is_string()) run.model = object["model_id"];
  for (const auto& [key, value] : object.items()) {
    if (value.is_number()) run.numbers[key] = value;
  }
  for (const auto& [percent, seconds] : object.value("percentiles", std::map<std::string, double>()))
    run.numbers[fmt::format("p{}_e2el_ms", percent)] = 1e3 * seconds;
  // This one's tokens_per_second counts the prompts too, so it is not a throughput.
  if (const auto rate = run.Find("requests_per_second")) {
    run.workload = "vllm-throughput";
    run.numbers["request_throughput"] = *rate;
  }
  return run;
}

// One object, a list of them, or one on each line, as --append-result writes.
std::vector<VllmRun> ReadVllmJson(const TextFile& file) {
  static const RE2 kInfinity(R"((:\s*)-?(Infinity|NaN)\b)");  // Python writes these, which are not JSON.
  std::string text = file.text;
  RE2::GlobalReplace(&text, kInfinity, R"(\1null)");
  std::vector<VllmRun> runs;
  try {
    std::istringstream stream(text);
    for (nlohmann::json value; !(stream >> std::ws).eof() && stream >> value;) {
      if (!value.is_array()) runs.push_back(ReadVllmObject(value));
      for (std::size_t i = 0; value.is_array() && i < value.size(); ++i)
        runs.push_back(ReadVllmObject(value[i]));
    }
  } catch (const nlohmann::json::exception& error) {
    throw Invalid("result {} is not as vLLM writes it: {}", runs.size() + 1, Printable(error.what()));
  }
  return runs;
}

// vLLM prints zero for a time that no request had.
void ReportVllmTimes(const VllmRun& run, v1::Result& result) {
  for (const auto& [theirs, ours] :
       {std::pair("ttft", "ttft"), {"tpot", "tpot"}, {"itl", "itl"}, {"e2el", "latency"}}) {
    for (const int percent : kPercentiles) {
      std::optional<double> time = run.Find(fmt::format("p{}_{}_ms", percent, theirs));
      if (!time && percent == 50) time = run.Find(fmt::format("median_{}_ms", theirs));
      if (time && *time > 0) SetDefinedValue(result, PercentileName(ours, percent), *time / 1e3);
    }
  }
  if (const auto completed = run.Find("completed");
      completed && *completed < 100 && result.metrics().contains("ttft_p99"))
    AddAssumption(result, fmt::format("vLLM's 99th percentiles rest on only {} requests.", *completed));
}

// Returns why it has no result, or nothing.
std::string ReportVllmRun(const VllmRun& run, v1::Result& result) {
  const std::optional<double> completed = run.Find("completed");
  if (completed == 0) return "no request succeeded";
  if (!run.Find("request_throughput") && !run.Find("avg_latency"))
    return "the summary ends before its throughput";
  if (const auto rate = run.Find("output_throughput"); rate && *rate > 0) {
    SetValue(result, "throughput", *rate, "tokens/s");
    SetDefinedValue(result, "token_throughput", *rate);
  }
  for (const auto& [theirs, ours] : {std::pair("request_throughput", "request_rate"),
                                     {"request_goodput", "goodput"},
                                     {"avg_latency", "iteration_time"}}) {
    if (const auto value = run.Find(theirs); value && *value >= 0) SetDefinedValue(result, ours, *value);
  }
  ReportVllmTimes(run, result);
  std::optional<double> failed = run.Find("failed");
  if (const auto sent = run.Find("num_prompts"); !failed && sent && completed) failed = *sent - *completed;
  if (failed && completed && *failed >= 0 && *completed > 0)
    SetDefinedValue(result, "error_rate", *failed / (*failed + *completed));
  if (failed && *failed > 0) {
    AddFlag(result, "invalid", fmt::format("{} requests failed, and are in none of the figures", *failed),
            "Read the server's log, and lower the load.");
  }
  return "";
}

class VllmParser final : public LogParser {
 public:
  void Read(std::string_view line, bool /*final*/) override {
    try {
      log_.Read(line);
    } catch (const Error& error) {
      fault_ = error.what();
    }
  }

  void Finish(v1::Result& result) const override {
    std::string fault = fault_;
    if (fault.empty())
      fault = log_.runs().empty() ? "vLLM printed no summary" : ReportVllmRun(log_.runs().back(), result);
    if (!fault.empty()) FlagMissing(result, "throughput", "could not be read: " + fault);
    NoteRuns(result, static_cast<int>(log_.runs().size()));
  }

 private:
  VllmLog log_;
  std::string fault_;
};

void SetVllmParams(const VllmRun& found, v1::Run& run) {
  auto& params = *run.mutable_task()->mutable_params();
  if (!found.model.empty()) params["model"] = found.model;
  for (const auto& [theirs, ours] : {std::pair("max_concurrency", "concurrency"), {"request_rate", "rate"}}) {
    if (const auto value = found.Find(theirs)) params[ours] = fmt::format("{:g}", *value);
  }
  const double completed = found.Find("completed").value_or(0);
  for (const auto& [theirs, ours] :
       {std::pair("total_input_tokens", "prompt"), {"total_output_tokens", "output"}}) {
    const double tokens = found.Find(theirs).value_or(0);
    if (tokens > 0 && completed > 0) params[ours] = fmt::format("{:.0f}", tokens / completed);
    // `vllm bench throughput` does not print the number of its requests.
    if (tokens > 0 && completed == 0) params[theirs] = fmt::format("{:.0f}", tokens);
  }
}

void ReadVllm(const TextFile& file, const ImportNames& /*names*/, v1::Archive& archive) {
  static const RE2 kJson(R"(\A\s*\[?\s*\{)", RE2::Latin1);
  VllmLog log;
  const bool is_json = RE2::PartialMatch(file.text, kJson);
  for (int number = 1;
       const std::string_view line : absl::StrSplit(is_json ? std::string_view() : file.text, '\n'))
    At(file.Place(number++), [&] { log.Read(line); });
  std::vector<VllmRun> runs = log.runs();
  if (is_json) At(file.name, [&] { runs = ReadVllmJson(file); });
  if (runs.empty()) throw Invalid("{} has no summary of `vllm bench`", file.name);
  for (const VllmRun& found : runs) {
    v1::Run& run = AddRun(archive, "", found.workload);
    SetVllmParams(found, run);
    if (const std::string fault = ReportVllmRun(found, *run.mutable_result()); !fault.empty()) {
      run.clear_result();
      run.set_state(v1::RUN_STATE_FAILED);
      run.set_reason(reason::kNoResult);
      run.set_message(fault);
    }
  }
}

const Registration<Format> kVllm(
    {.name = "vllm",
     .order = 170,
     .make_parser = MakeParser<VllmParser>,
     .signature =
         R"re(Serving.{1,2}Benchmark.{1,2}Result|Throughput: \S+ requests/s, |Avg latency: \S+ seconds|)re"
         R"re("(?:request_throughput|requests_per_second|avg_latency)"\s*:)re",
     .read = ReadVllm});

}  // namespace
}  // namespace regatta
