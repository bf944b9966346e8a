// The part of Harness that measures a language model, request by request.

#include "base/standard/interval.h"
#include "runner/harness/failure.h"
#include "runner/harness/harness.h"

namespace regatta::runner {
namespace {

constexpr std::size_t kFewestRequests = 3;  // The median of two would be the faster one.
constexpr std::size_t kMostRequests = 100'000;

// The rate of some work that took each of these times. Its interval is that of their mean.
Estimate RateOver(const std::vector<double>& seconds, double work) {
  const Estimate time = EstimateMean(seconds);
  Estimate rate{.value = work / time.value};
  if (time.margin) rate.margin = rate.value * *time.margin / time.value;
  return rate;
}

}  // namespace

// Only whole requests count, since a step takes longer as its sequence grows.
std::string Harness::MeasureRequests(Generation& generation) {
  const double precision = PrecisionToStopAt();
  const auto is_precise = [&](const std::vector<double>& seconds) {
    const Estimate mean = EstimateMean(seconds);
    return mean.margin && *mean.margin < precision * mean.value;
  };
  Lap();
  for (Seconds elapsed{};;) {
    elapsed += MeasureRequest(generation);
    const std::size_t count = requests_.first_token.size();
    const bool reports = ProgressIsDue();
    if (reports) events_.Progress("measure", std::min(elapsed / stopping_.budget(), 1.0), RateSoFar());
    if (count < kFewestRequests) continue;
    if (count == kMostRequests || elapsed + (elapsed / count) > stopping_.budget()) return "budget";
    if (reports && elapsed >= kShortestPreciseRun && is_precise(requests_.per_token) &&
        is_precise(requests_.first_token))
      return "precision";
  }
}

// Returns its time. A request for which the device compiled is left out.
Seconds Harness::MeasureRequest(Generation& generation) {
  requests_.prefill = generation.Prefill();
  const Seconds first_token = Lap();
  bool compiled = compiling_.in_last_lap;
  if (compiled) compiling_.time += first_token;
  const Seconds before = measured_.elapsed();
  const std::int64_t steps = generation.steps_per_request();
  for (std::int64_t done = 0; done < steps;) {
    const std::int64_t window = std::min(next_window_, steps - done);
    compiled |= !MeasureWindow(window);
    done += window;
  }
  if (compiled) {
    constexpr int kMostInARow = 5;
    if (++requests_.compiled_in_a_row == kMostInARow)
      throw Failure("recompiling", "the device compiled in each of ", kMostInARow, " requests in a row");
    return {};
  }
  const Seconds decoding = measured_.elapsed() - before;
  requests_.compiled_in_a_row = 0;
  requests_.first_token.push_back(first_token.count());
  requests_.per_token.push_back(decoding.count() / static_cast<double>(steps));
  requests_.whole.push_back((first_token + decoding).count());
  return first_token + decoding;
}

void Harness::ReportRequests(const Generation& generation) {
  const Work& prefill = requests_.prefill;
  const auto generated = static_cast<double>(prefill.samples * (generation.steps_per_request() + 1));
  events_.Metric("prefill_throughput", RateOver(requests_.first_token, prefill.amount), unit_);
  events_.Metric("token_throughput", RateOver(requests_.whole, generated), unit_);
  events_.Metric("flops", RateOver(requests_.first_token, prefill.flop / 1e9).value, "GFLOP/s");
  events_.Times("ttft", requests_.first_token);
  events_.Times("tpot", requests_.per_token);
  events_.Times("latency", requests_.whole);
}

}  // namespace regatta::runner
