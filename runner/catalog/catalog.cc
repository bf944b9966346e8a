#include "runner/catalog/catalog.h"

#include <algorithm>

namespace regatta::runner {
namespace {

std::vector<CatalogEntry (*)()>& Registered() {
  static std::vector<CatalogEntry (*)()> entries;
  return entries;
}

void AddCommon(CatalogEntry& entry) {
  Description& description = entry.description;
  description.parameters.push_back(
      IntegerParameter("threads", "CPU threads (default: the CPUs that the process may use)", {}, 1, 4096));
  description.parameters.push_back(
      IntegerParameter("seed", "Seeds the inputs and the weights", 0, 0, UINT32_MAX));
  description.parameters.push_back(
      {.name = "memory",
       .type = Parameter::Type::kNumber,
       .description = "GiB of host memory for tensors (default: 90% of what is free)",
       .minimum = 0.001});
  if (entry.measure != nullptr) return;
  const std::vector<MetricInfo> common = {
      {"latency_p50", "s", "Median time of a step"},
      {"latency_p90", "s", "90th percentile, from 10 steps on"},
      {"latency_p99", "s", "99th percentile, from 100 steps on"},
      {"setup_time", "s", "Loading data and building the model"},
      {"tuning_time", "s", "Trials of mode=tuned, in the first run of a point; not part of total_time"},
      {"warmup_time", "s", "Steps that count toward neither time nor work"},
      {"compile_time", "s", "Steps that were compiled or captured, which do not count either"},
      {"total_time", "s", "Wall time of set-up, warm-up, measuring and validation"}};
  for (const MetricInfo& metric : common) {
    if (std::ranges::count(description.metrics, metric.name, &MetricInfo::name) == 0)
      description.metrics.push_back(metric);
  }
}

}  // namespace

Registration::Registration(CatalogEntry (*entry)()) noexcept { Registered().push_back(entry); }

std::vector<CatalogEntry> Catalog() {
  std::vector<CatalogEntry> catalog;
  for (const auto entry : Registered()) AddCommon(catalog.emplace_back(entry()));
  std::ranges::sort(catalog, {}, [](const CatalogEntry& entry) { return entry.description.name; });
  return catalog;
}

Parameter IntegerParameter(std::string name, std::string description,
                           std::optional<std::int64_t> default_value, double minimum, double maximum) {
  return {.name = std::move(name),
          .type = Parameter::Type::kInteger,
          .description = std::move(description),
          .default_value = default_value ? std::optional(std::to_string(*default_value)) : std::nullopt,
          .minimum = minimum,
          .maximum = maximum};
}

Parameter PathParameter(std::string name, std::string description, std::vector<std::string> words) {
  return {.name = std::move(name),
          .type = Parameter::Type::kPath,
          .description = std::move(description),
          .default_value = words.empty() ? std::nullopt : std::optional(words.front()),
          .choices = std::move(words)};
}

Parameter LearningRateParameter(std::string description, std::string default_value) {
  return {.name = "lr",
          .type = Parameter::Type::kNumber,
          .description = std::move(description),
          .default_value = std::move(default_value),
          .minimum = 1e-9};
}

std::vector<Parameter> ModelParameters(std::int64_t default_batch, std::vector<Parameter> own) {
  Parameter batch = IntegerParameter(
      "batch", "Samples in a step, over all devices; max finds the most that fit", default_batch, 1, 65536);
  batch.choices = {"max"};
  own.insert(own.begin(),
             {batch,
              ChoiceParameter("dtype", "Precision; fp16 and bf16 are mixed with fp32",
                              {"fp32", "tf32", "fp16", "bf16"}),
              ChoiceParameter(
                  "mode", "The fastest way on this device, a plain script's, a captured step, or Inductor's",
                  {"tuned", "eager", "graph", "compiled"}),
              PathParameter("weights", "A folder or a Hugging Face model (default: drawn from the seed)")});
  return own;
}

std::vector<Parameter> WithLoadParameters(std::vector<Parameter> own) {
  own.insert(
      own.end(),
      {{.name = "rate",
        .type = Parameter::Type::kNumber,
        .description =
            "Serves this many requests a second, of one sample each; max finds the highest within the limits",
        .choices = {"max"},
        .minimum = 0.001,
        .maximum = 1e6},
       {.name = "within", .description = "Latency limits, as --within sets them"},
       IntegerParameter("requests", "Requests at each rate (default: enough for 10 s, and for the limits)",
                        {}, 1, kMostRequestsOfALoad),
       {.name = "max_wait",
        .type = Parameter::Type::kNumber,
        .description = "Milliseconds that a request may wait for its batch to fill (default: 0)",
        .minimum = 0,
        .maximum = 60'000}});
  return own;
}

std::vector<Parameter> RankParameters(std::optional<std::int64_t> default_devices) {
  return {IntegerParameter("devices", "Devices of each machine, with a process on each", default_devices, 1,
                           1024),
          IntegerParameter("nodes", "Machines that work together", {}, 1, 1024)};
}

Parameter ChoiceParameter(std::string name, std::string description, std::vector<std::string> choices) {
  return {.name = std::move(name),
          .type = Parameter::Type::kChoice,
          .description = std::move(description),
          .default_value = choices.front(),
          .choices = std::move(choices)};
}

}  // namespace regatta::runner
