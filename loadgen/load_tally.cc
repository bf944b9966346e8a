#include "loadgen/load_tally.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace regatta::loadgen {
namespace {

constexpr std::size_t kMostGaps = 200'000;
constexpr double kCachedShare = 0.01;
constexpr double kPromptTolerance = 0.05;
// Two random prompts may begin with the same word or two.
constexpr double kTokensSharedByChance = 2;

constexpr double kBusiestClient = 0.9;
// One stall matters if it is long, and is a large enough part of the load to reach a 99th percentile.
constexpr double kLongestStall = 0.1;
constexpr double kHarmlessShareOfALoad = 0.005;
constexpr double kHarmlessLag = 0.005;
constexpr double kHarmlessShareOfALatency = 0.05;

}  // namespace

// The memory is touched now, since growing during a load would stall it for milliseconds.
LoadTally::LoadTally(Expectations expected)
    : expected_(std::move(expected)), requests_(kMostRequestsOfALoad), gaps_(kMostGaps) {
  requests_.clear();
  gaps_.clear();
}

void LoadTally::Add(std::size_t number, double due, const Prompt& prompt, const Completion& completion) {
  ++ended_;
  if (number >= requests_.size()) requests_.resize(number + 1);
  RequestTimes& times = requests_[number] = {.due = due, .latency = completion.finished - due};
  if (completion.fault) {
    Faults& faults = faults_[completion.fault->metric()];
    if (faults.count++ == 0) faults.first = completion.fault->message;
    return;
  }
  times.succeeded = true;
  if (completion.first_token) times.ttft = *completion.first_token - due;
  times.tpot = completion.TimePerToken();
  AddGaps(completion.gaps);

  if (completion.prompt_tokens) {
    ++counted_prompts_;
    prompt_tokens_ += static_cast<double>(*completion.prompt_tokens);
    meant_prompt_tokens_ += static_cast<double>(prompt.tokens.value_or(*completion.prompt_tokens));
    const auto cached = static_cast<double>(std::min(completion.cached_tokens, *completion.prompt_tokens));
    cached_tokens_ += cached;
    unexpected_cached_tokens_ += std::max(cached - expected_.shared_tokens - kTokensSharedByChance, 0.0);
  }

  // A reply without any text may rightly count no tokens.
  const std::int64_t tokens = completion.output_tokens.value_or(0);
  if (tokens == 0 && (completion.first_token || !completion.prompt_tokens)) {
    ++uncounted_;
    return;
  }
  output_tokens_ += static_cast<double>(tokens);
  asked_tokens_ += static_cast<double>(prompt.output.value_or(0));
  if (tokens < prompt.output.value_or(0)) ++short_;
  if (tokens > 1 && !times.tpot) ++unstreamed_;
}

void LoadTally::AddGaps(const std::vector<float>& gaps) {
  for (const float gap : gaps) {
    if (++gaps_seen_ <= kMostGaps) {
      gaps_.push_back(gap);
    } else if (const std::uint64_t place = random_() % gaps_seen_; place < kMostGaps) {
      gaps_[place] = gap;
    }
  }
}

std::string LoadTally::DescribeFaults() const {
  std::vector<std::string> parts;
  parts.reserve(faults_.size());
  for (const auto& [metric, faults] : faults_)
    parts.push_back(fmt::format("{} × {}", faults.count, faults.first));
  return fmt::to_string(fmt::join(parts, "; "));
}

LoadReport LoadTally::Report(const ClientStrain& strain) const {
  LoadReport report = SummarizeLoad(requests_, expected_.limits, expected_.open_loop);
  report.times["itl"] = gaps_;
  for (const auto& [metric, faults] : faults_)
    report.metrics.push_back({metric, static_cast<double>(faults.count), "count"});
  if (!faults_.empty()) {
    report.flags.push_back(
        {"request-errors",
         fmt::format("{} of {} requests failed, and are in no latency: {}",
                     report.requests - report.succeeded, report.requests, DescribeFaults()),
         "Read the server's log, or lower the load."});
  }
  if (report.succeeded > 0) ReportTokens(report);
  if (counted_prompts_ > 0) ReportPrompts(report);
  ReportStrain(strain, report);
  return report;
}

void LoadTally::ReportTokens(LoadReport& report) const {
  if (uncounted_ > 0) {
    report.flags.push_back(
        {"no-usage",
         fmt::format("{} of {} replies had no count of their tokens, so there is no rate of tokens",
                     uncounted_, report.succeeded),
         "Use a server that answers stream_options.include_usage, or try api=chat."});
    return;
  }
  const auto succeeded = static_cast<double>(report.succeeded);
  report.metrics.insert(report.metrics.end(),
                        {{"throughput", output_tokens_ / report.seconds, "tokens/s"},
                         {"token_throughput", output_tokens_ / report.seconds, "tokens/s"},
                         {"output_tokens", output_tokens_ / succeeded, "count"}});
  if (short_ > 0 && expected_.full_outputs) {
    report.flags.push_back(
        {"short-output",
         fmt::format("{} of {} replies stopped early, so the mean was {:.4g} tokens and not {:.4g}", short_,
                     report.succeeded, output_tokens_ / succeeded, asked_tokens_ / succeeded),
         "Use a server that takes ignore_eos, with a context long enough for the prompt and the "
         "output."});
  }
  if (unstreamed_ > 0) {
    report.flags.push_back(
        {"not-streamed",
         fmt::format("{} of {} replies came all at once or without text, and have no time per token",
                     unstreamed_, report.succeeded),
         "Turn off buffering in any proxy before the server."});
  }
}

void LoadTally::ReportPrompts(LoadReport& report) const {
  const auto count = static_cast<double>(counted_prompts_);
  report.metrics.push_back({"prompt_tokens", prompt_tokens_ / count, "count"});
  if (cached_tokens_ > 0)
    report.metrics.push_back({"cached_share", cached_tokens_ / prompt_tokens_, "fraction"});
  if (unexpected_cached_tokens_ > kCachedShare * prompt_tokens_) {
    report.flags.push_back(
        {"prefix-cached",
         fmt::format("the server found {:.0f}% of the prompts' tokens in its cache, and did not "
                     "compute them",
                     100 * cached_tokens_ / prompt_tokens_),
         "Leave seed out, give data more prompts, or turn the server's prefix cache off."});
  }
  if (std::abs(prompt_tokens_ - meant_prompt_tokens_) >
      std::max(kPromptTolerance * meant_prompt_tokens_, count)) {
    report.flags.push_back(
        {"prompt-length",
         fmt::format("the server counted {:.4g} tokens in a prompt, and not {:.4g}", prompt_tokens_ / count,
                     meant_prompt_tokens_ / count),
         "Check that its context is long enough, and that prompt exceeds its chat template."});
  }
}

void LoadTally::ReportStrain(const ClientStrain& strain, LoadReport& report) {
  report.metrics.push_back({"client_lag", strain.usual_lag, "s"});
  const std::vector<double>& first_tokens = report.times["ttft"];
  const double harmless = std::max(
      kHarmlessLag, first_tokens.empty() ? 0 : kHarmlessShareOfALatency * Percentile(first_tokens, 50));
  const bool is_late = strain.usual_lag > harmless ||
                       strain.worst_lag > std::max(kLongestStall, kHarmlessShareOfALoad * report.seconds);
  if (!is_late && strain.cpu_share < kBusiestClient) return;
  report.flags.push_back(
      {"client-bound",
       fmt::format("the load generator was up to {} late, and used {:.0f}% of a core, so the times "
                   "include its own",
                   FormatLatency(strain.worst_lag), 100 * strain.cpu_share),
       "Leave it a free core, or send from another machine with url."});
}

}  // namespace regatta::loadgen
