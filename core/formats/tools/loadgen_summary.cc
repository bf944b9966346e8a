#include "core/formats/tools/loadgen_summary.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <cmath>

#include "base/error.h"
#include "core/metrics/values.h"

namespace regatta {

void LoadgenSummary::Read(std::string_view line, const std::string& place) {
  constexpr std::size_t kLongestLine = 256;
  constexpr std::size_t kMostLines = 10'000;
  const std::pair<std::string_view, std::string_view> parts = absl::StrSplit(line, absl::MaxSplits(':', 1));
  if (line.find("MLPerf Results Summary") != std::string_view::npos) lines_.clear();
  if (parts.second.empty() || line.size() > kLongestLine || lines_.size() == kMostLines) return;
  const std::string value = absl::StrReplaceAll(parts.second, {{std::string_view("\0", 1), ""}});
  lines_.try_emplace(absl::AsciiStrToLower(absl::StripAsciiWhitespace(parts.first)),
                     absl::StripAsciiWhitespace(value), place);
}

std::string LoadgenSummary::Fact(const std::string& name) const {
  return lines_.contains(name) ? lines_.at(name).first : "";
}

void LoadgenSummary::Take(const std::string& name, v1::Result& result, const std::string& metric,
                          std::string_view unit) const {
  if (!lines_.contains(name) || result.metrics().contains(metric)) return;
  const auto& [text, place] = lines_.at(name);
  double value = 0;
  if (!absl::SimpleAtod(text, &value) || !std::isfinite(value) || value < 0)
    throw Invalid("{}: '{}' is not a number", place, text);
  SetValue(result, metric, unit == "s" ? value / 1e9 : value, unit);
}

void LoadgenSummary::Finish(v1::Result& result) const {
  // A stream's scenario sends one query at a time, and is scored by latency alone.
  for (const char* name :
       {"samples per second", "completed samples per second", "scheduled samples per second"}) {
    Take(name, result, "throughput", "samples/s");
  }
  for (const char* name : {"tokens per second", "completed tokens per second"})
    Take(name, result, "token_throughput", "tokens/s");
  Take("90th percentile latency (ns)", result, "latency_p90", "s");
  for (const int percent : {50, 90, 99}) {
    Take(fmt::format("{}.00 percentile latency (ns)", percent), result, fmt::format("latency_p{}", percent),
         "s");
    Take(fmt::format("{}.00 percentile first token latency (ns)", percent), result,
         fmt::format("first_token_latency_p{}", percent), "s");
  }
  if (result.metrics().empty() || Fact("scenario").empty())
    throw Invalid("this is not the summary of a performance run of LoadGen: it lacks a scenario or a result");
  if (const std::string validity = Fact("result is"); validity != "VALID") {
    AddFlag(result, "invalid",
            validity.empty() ? "LoadGen gave no verdict" : "LoadGen called the result " + validity,
            "See which of its constraints the summary says were not met.");
  }
}

}  // namespace regatta
