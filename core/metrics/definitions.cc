#include "core/metrics/definitions.h"

#include <algorithm>
#include <array>

#include "core/metrics/derived.h"
#include "core/metrics/values.h"

namespace regatta {
namespace {

using enum Better;

constexpr auto kDefinitions = std::to_array<MetricDefinition>({
    // Those that have a column in some table, in the order of the columns.
    {.name = "throughput",
     .unit = "items/s",
     .better = kHigher,
     .description = "Work done in a second, in the workload's own unit, such as GFLOP/s or images/s.",
     .watched = Watched::kAlways,
     .tables = kInSpeedTable | kInReport,
     .speed_rank = 2},
    {.name = "gemm_share",
     .unit = "fraction",
     .better = kHigher,
     .description = "How much of the device's measured matrix-product rate a model reaches.",
     .tables = kInJobTable | kInSpeedTable,
     .derived_from = "flops / gemm_rate"},
    {.name = "scaling_efficiency",
     .unit = "fraction",
     .better = kHigher,
     .description =
         "The rate of each of several devices, as a share of one device doing the same batch alone.",
     .tables = kInJobTable,
     .derived_from = "throughput / devices / throughput of one device in the same job"},
    {.name = "weak_scaling_efficiency",
     .unit = "fraction",
     .better = kHigher,
     .description =
         "The rate of each of several devices, as a share of one device doing its part of the batch.",
     .tables = kInJobTable,
     .derived_from = "throughput / devices / throughput of one device at batch / devices"},
    {.name = "largest_batch",
     .unit = "count",
     .better = kHigher,
     .description = "The largest batch that fits in memory, found by batch=max.",
     .tables = kInJobTable},
    {.name = "epoch_time",
     .unit = "s",
     .better = kLower,
     .description = "The mean time to train for one epoch, without validation.",
     .watched = Watched::kAsSpeed,
     .tables = kInJobTable | kInSpeedTable | kInReport,
     .speed_rank = 3,
     .rate_unit = "epochs/s"},
    {.name = "val_accuracy",
     .unit = "fraction",
     .better = kHigher,
     .description = "The accuracy on the validation data after the last epoch.",
     .watched = Watched::kAlways,
     .tables = kInJobTable,
     .scores_model = true},
    {.name = "time_to_target",
     .unit = "s",
     .better = kLower,
     .description = "The training time until the target of --until was met.",
     .watched = Watched::kAsSpeed,
     .tables = kInJobTable | kInSpeedTable | kInReport,
     .speed_rank = 1,
     .rate_unit = "runs/s"},
    {.name = "total_time",
     .unit = "s",
     .better = kLower,
     .description = "The wall time of the whole run, including set-up and validation.",
     .watched = Watched::kAsSpeed,
     .tables = kInReport,
     .speed_rank = 5,
     .rate_unit = "runs/s"},
    {.name = "cost_per_epoch",
     .unit = "USD",
     .better = kLower,
     .description = "What one epoch of training costs.",
     .tables = kInJobTable | kInCostTable | kInReport,
     .cost_rank = 2,
     .cost_of = "epoch_time",
     .derived_from = "epoch_time × price",
     .derive = CostOfTime},
    {.name = "cost_to_target",
     .unit = "USD",
     .better = kLower,
     .description = "What training to the target of --until costs.",
     .tables = kInJobTable | kInCostTable | kInReport,
     .cost_rank = 1,
     .cost_of = "time_to_target",
     .derived_from = "time_to_target × price",
     .derive = CostOfTime},
    {.name = "throughput_per_price",
     .unit = "items/s per USD/h",
     .better = kHigher,
     .description = "The throughput that each dollar an hour buys.",
     .tables = kInReport,
     .cost_rank = 3,
     .cost_of = "throughput",
     .derived_from = "throughput / price",
     .derive = ThroughputPerPrice},
    {.name = "power",
     .unit = "W",
     .better = kLower,
     .description = "The mean power of the run's devices while it was measured.",
     .tables = kInJobTable | kInCostTable | kInReport},
    {.name = "work_per_joule",
     .unit = "items/J",
     .better = kHigher,
     .description = "The work done for each joule.",
     .tables = kInJobTable | kInCostTable | kInReport,
     .derived_from = "throughput / power",
     .derive = WorkPerJoule},

    // Other times.
    {.name = "latency_p50", .unit = "s", .better = kLower, .description = "The median time of a step."},
    {.name = "latency_p90",
     .unit = "s",
     .better = kLower,
     .description = "The time within which 90% of steps finish. It needs 10 steps.",
     .speed_rank = 4,
     .rate_unit = "steps/s"},
    {.name = "latency_p99",
     .unit = "s",
     .better = kLower,
     .description = "The time within which 99% of steps finish. It needs 100 steps."},
    {.name = "setup_time",
     .unit = "s",
     .better = kLower,
     .description = "The time to load the data and build the model."},
    {.name = "tuning_time",
     .unit = "s",
     .better = kLower,
     .description = "The time that the trials of mode=tuned took. It is not part of total_time."},
    {.name = "warmup_time",
     .unit = "s",
     .better = kLower,
     .description = "The time of the first steps, which are not measured."},
    {.name = "compile_time",
     .unit = "s",
     .better = kLower,
     .description = "The time of the steps that were compiled or captured, which are not measured."},
    {.name = "data_wait_time",
     .unit = "s",
     .better = kLower,
     .description = "The part of the measured time that was spent waiting for input files."},
    {.name = "slowest_rank_step_time",
     .unit = "s",
     .better = kLower,
     .description = "The slowest device's step time, without exchanging gradients."},
    {.name = "fastest_rank_step_time",
     .unit = "s",
     .better = kLower,
     .description = "The fastest device's step time, without exchanging gradients."},
    {.name = "slowest_rank",
     .unit = "rank",
     .better = kNeither,
     .description = "The number of the device whose step takes longest."},

    // The model and its work.
    {.name = "flops",
     .unit = "GFLOP/s",
     .better = kHigher,
     .description =
         "The rate of a model's products and convolutions, counting a backward pass as two forward ones."},
    {.name = "flop_per_item",
     .unit = "GFLOP",
     .better = kNeither,
     .description = "The operations for each item of the throughput."},
    {.name = "gemm_rate",
     .unit = "GFLOP/s",
     .better = kHigher,
     .description = "The device's best stored gemm rate at the run's precision.",
     .derived_from = "the best throughput of gemm × devices"},
    {.name = "parameters",
     .unit = "count",
     .better = kNeither,
     .description = "The number of the model's trainable weights."},
    {.name = "output_error",
     .unit = "fraction",
     .better = kLower,
     .description = "How far a saved model's output is from its output on the CPU."},
    {.name = "epochs_to_target",
     .unit = "count",
     .better = kLower,
     .description = "The number of epochs until the target of --until was met."},
    {.name = "loss",
     .unit = "",
     .better = kLower,
     .description = "The mean training loss in the last epoch."},
    {.name = "val_loss",
     .unit = "",
     .better = kLower,
     .description = "The loss on the validation data after the last epoch."},
    {.name = "accuracy",
     .unit = "fraction",
     .better = kHigher,
     .description = "The accuracy on the training data in the last epoch."},

    // What the run used.
    {.name = "total_cost",
     .unit = "USD",
     .better = kLower,
     .description = "What the whole run costs.",
     .cost_rank = 4,
     .cost_of = "total_time",
     .derived_from = "total_time × price",
     .derive = CostOfTime},
    {.name = "energy",
     .unit = "J",
     .better = kLower,
     .description = "The energy that the run's devices used while it was measured."},
    {.name = "utilization",
     .unit = "fraction",
     .better = kHigher,
     .description = "The share of the measured time in which the run's devices were busy."},
    {.name = "power_derived_utilization",
     .unit = "fraction",
     .better = kHigher,
     .description = "A Gaudi card's utilisation, which its driver estimates from its power."},
    {.name = "peak_memory",
     .unit = "bytes",
     .better = kLower,
     .description = "The most memory in use on any of the run's devices."},
    {.name = "peak_host_memory",
     .unit = "bytes",
     .better = kLower,
     .description = "The most host memory that a run on an accelerator used."},
    {.name = "peak_allocated_memory",
     .unit = "bytes",
     .better = kLower,
     .description = "The most memory that tensors held on a CUDA device.",
     .watched = Watched::kAlways},

    // From comparisons.
    {.name = "speedup",
     .unit = "x",
     .better = kHigher,
     .description = "How many times better a row of a comparison is than its baseline.",
     .derived_from = "the row's ranked metric / the baseline's, or the inverse if lower is better"},
    {.name = "ratio",
     .unit = "x",
     .better = kHigher,
     .description = "Side B's speed over side A's, in an A/B run.",
     .derived_from = "the geometric mean of each pair's B / A"},

    // From other tools' output.
    {.name = "token_throughput",
     .unit = "tokens/s",
     .better = kHigher,
     .description = "The tokens a second of an MLPerf inference run."},
    {.name = "first_token_latency_p50",
     .unit = "s",
     .better = kLower,
     .description =
         "The time within which 50% of the queries of an MLPerf inference run got their first token."},
    {.name = "first_token_latency_p90",
     .unit = "s",
     .better = kLower,
     .description =
         "The time within which 90% of the queries of an MLPerf inference run got their first token."},
    {.name = "first_token_latency_p99",
     .unit = "s",
     .better = kLower,
     .description =
         "The time within which 99% of the queries of an MLPerf inference run got their first token."},
    {.name = "val_word_error_rate",
     .unit = "fraction",
     .better = kLower,
     .description = "The share of words that a speech model gets wrong on the validation data."},
    {.name = "val_fid",
     .unit = "",
     .better = kLower,
     .description = "How far generated images are from real ones, as their Fréchet inception distance."},
    {.name = "train_time",
     .unit = "s",
     .better = kLower,
     .description = "The time of one call of Hugging Face's Trainer, with its evaluations."},
    {.name = "val_throughput",
     .unit = "samples/s",
     .better = kHigher,
     .description = "The rate at which Hugging Face's Trainer evaluated."},
    {.name = "iteration_time",
     .unit = "s",
     .better = kLower,
     .description = "The wall time of one iteration in Google Benchmark."},
    {.name = "cpu_time",
     .unit = "s",
     .better = kLower,
     .description = "The CPU time that Google Benchmark or hyperfine reported."},
    {.name = "precision",
     .unit = "fraction",
     .better = kHigher,
     .description = "A detector's precision on the validation data."},
    {.name = "recall",
     .unit = "fraction",
     .better = kHigher,
     .description = "A detector's recall on the validation data."},
    {.name = "map50",
     .unit = "fraction",
     .better = kHigher,
     .description = "A detector's mean average precision at an overlap of 50% on the validation data."},
    {.name = "map50_95",
     .unit = "fraction",
     .better = kHigher,
     .description =
         "A detector's mean average precision at overlaps from 50% to 95% on the validation data."},
});

// The definitions that have such a rank.
std::vector<const MetricDefinition*> InOrderOf(int MetricDefinition::* rank) {
  std::vector<const MetricDefinition*> ranked;
  for (const MetricDefinition& each : kDefinitions) {
    if (each.*rank > 0) ranked.push_back(&each);
  }
  std::ranges::sort(ranked, {}, rank);
  return ranked;
}

}  // namespace

std::span<const MetricDefinition> MetricDefinitions() { return kDefinitions; }

const MetricDefinition* FindDefinition(std::string_view name) {
  const auto found = std::ranges::find(MetricDefinitions(), name, &MetricDefinition::name);
  return found == MetricDefinitions().end() ? nullptr : &*found;
}

const char* ToText(Watched watched) {
  constexpr std::array kWords = {"never", "always", "as-speed"};
  return kWords.at(static_cast<std::size_t>(watched));
}

std::vector<std::string> MetricsIn(MetricTable table) {
  std::vector<std::string> names;
  for (const MetricDefinition& each : kDefinitions) {
    if ((each.tables & table) != 0) names.emplace_back(each.name);
  }
  return names;
}

std::span<const MetricDefinition* const> SpeedMetrics() {
  static const auto kRanked = InOrderOf(&MetricDefinition::speed_rank);
  return kRanked;
}

std::span<const MetricDefinition* const> CostMetrics() {
  static const auto kRanked = InOrderOf(&MetricDefinition::cost_rank);
  return kRanked;
}

std::string SpeedMetric(const std::function<bool(const std::string& name)>& has) {
  for (const MetricDefinition* each : SpeedMetrics()) {
    if (std::string name(each->name); has(name)) return name;
  }
  return "";
}

void SetDefinedValue(v1::Result& result, const std::string& name, double value) {
  SetValue(result, name, value, FindDefinition(name)->unit);
}

}  // namespace regatta
