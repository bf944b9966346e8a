#include "core/plan/serving.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <filesystem>

#include "base/durations.h"
#include "base/error.h"
#include "base/origin.h"
#include "base/standard/load.h"
#include "core/metrics/definitions.h"
#include "core/plan/command.h"
#include "core/plan/ranks.h"
#include "core/types/http_url.h"

namespace regatta {
namespace {

constexpr double kLongestPrompt = 1 << 20;

struct ServingParameter {
  const char* name;
  const char* description;
  v1::Parameter::Type type = v1::Parameter::TYPE_TEXT;
  const char* default_value = nullptr;
  std::vector<std::string> choices;
  double minimum = 0;
  double maximum = 0;
};

std::vector<ServingParameter> ServingParameters() {
  constexpr auto kInteger = v1::Parameter::TYPE_INTEGER;
  constexpr auto kChoice = v1::Parameter::TYPE_CHOICE;
  const auto integer = [](const char* name, const char* description, double minimum, double maximum,
                          const char* default_value = nullptr) {
    return ServingParameter{name, description, kInteger, default_value, {}, minimum, maximum};
  };
  return {
      {kUrl, "A running server, such as http://127.0.0.1:8000/v1, in place of a command after --"},
      {"model", "The model's name on the server (default: the first that it lists)"},
      {"api",
       "Which call to make (default: completions, unless the url or the data is for chat)",
       kChoice,
       nullptr,
       {"completions", "chat"}},
      integer("concurrency", "Requests in flight, or with a rate the most of them (default: 1, or no limit)",
              1, kMostConcurrency),
      {"rate",
       "Requests a second, however fast they are served; max finds the highest within the limits",
       v1::Parameter::TYPE_NUMBER,
       nullptr,
       {kHighestRate},
       0.001,
       1e6},
      {"arrivals",
       "How a rate's requests are spaced (default: poisson)",
       kChoice,
       nullptr,
       {"poisson", "constant"}},
      {kWithin, "Latency limits, as --within sets them"},
      integer("requests", "Requests in each load (default: enough for 10 s, and for the limits)", 1,
              kMostRequestsOfALoad),
      integer("warmup",
              "Requests before each load, which do not count (default: its concurrency, and at least 3)", 0,
              kMostRequestsOfALoad),
      integer("prompt", "Tokens in a prompt", 1, kLongestPrompt, "512"),
      integer("prompt_max", "Draws each prompt's length from prompt up to this", 1, kLongestPrompt),
      integer("output", "Tokens to generate", 1, kLongestOutput, "128"),
      integer("output_max", "Draws each output's length from output up to this", 1, kLongestOutput),
      integer("shared_prefix", "How many of a prompt's first tokens are the same in all", 0, kLongestPrompt),
      {"data", "A JSONL file of your own prompts, which is uploaded"},
      {"ignore_eos",
       "Whether to ask for the whole output, past the end of the text (default: yes)",
       kChoice,
       nullptr,
       {"yes", "no"}},
      integer("seed", "Gives the same prompts again (default: new ones in each run)", 0, UINT32_MAX),
      {"request_timeout", "When a request fails (default: 10min)"},
      {"startup_timeout", "How long the command may take to be ready (default: 30min)"},
      integer("devices", "How many accelerators the command sees (default: one)", 1, 1024),
  };
}

std::chrono::nanoseconds DurationOf(const Params& params, const std::string& name,
                                    std::chrono::nanoseconds otherwise) {
  return params.contains(name) ? At(name, [&] { return ParseDuration(params.at(name)); }) : otherwise;
}

void CheckServerOfTask(const v1::Task& task) {
  const Params& params = task.params();
  if (task.has_command() == params.contains(kUrl))
    throw Invalid("name one server: either url=http://HOST:PORT/v1, or its command after --");
  if (params.contains(kUrl)) {
    std::ignore = HttpUrl(params.at(kUrl));
    if (params.contains("devices") || (!task.device().empty() && task.device() != "cpu"))
      throw Invalid("a server at a url has its own devices, so leave device and devices out");
    return;
  }
  if (params.contains("port") || !UsesPlaceholder(task.command(), "port"))
    throw Invalid(
        "the agent chooses the server's port, so its command needs {{port}}, as in --port {{port}}");
}

void CheckPromptsOfTask(const v1::Task& task) {
  const Params& params = task.params();
  for (const std::string name : {"prompt", "output"}) {
    if (PositiveInteger(params, name + "_max", INT32_MAX) < PositiveInteger(params, name, 1))
      throw Invalid("{0}_max is below {0}={1}", name, Lookup(params, name));
  }
  if (PositiveInteger(params, "shared_prefix", 0) >= PositiveInteger(params, "prompt", INT32_MAX))
    throw Invalid("shared_prefix is a part of the prompt, so it must be below prompt={}",
                  Lookup(params, "prompt"));
  if (!params.contains("data")) return;

  if (params.contains("shared_prefix") || params.contains("prompt") || params.contains("prompt_max"))
    throw Invalid(
        "the prompts of data are sent as they are, so leave prompt, prompt_max and shared_prefix out");
  const std::filesystem::path file = std::filesystem::path(params.at("data")).lexically_normal();
  if (file.is_absolute() || std::ranges::count(file, "..") > 0)
    throw Invalid("data names a file within the upload, and never one of the agent's, unlike '{}'",
                  params.at("data"));
}

}  // namespace

v1::Workload ServingWorkload() {
  v1::Workload workload;
  workload.set_name(kServing);
  workload.set_summary(
      "Puts a load on an OpenAI-compatible server, at a url or started by the command after --");
  for (const ServingParameter& each : ServingParameters()) {
    v1::Parameter& parameter = *workload.add_parameters();
    parameter.set_name(each.name);
    parameter.set_description(each.description);
    parameter.set_type(each.type);
    parameter.mutable_choices()->Assign(each.choices.begin(), each.choices.end());
    if (each.default_value != nullptr) parameter.set_default_value(each.default_value);
    if (each.maximum == 0) continue;
    parameter.set_minimum(each.minimum);
    parameter.set_maximum(each.maximum);
  }
  for (const std::string_view name :
       {"throughput", "request_rate", "goodput", "error_rate", "ttft_p50", "ttft_p99", "tpot_p50", "tpot_p99",
        "itl_p50", "itl_p99", "latency_p50", "latency_p99", "max_rate", "limit_confidence", "startup_time",
        "energy_per_token", "cost_per_million_tokens"}) {
    v1::MetricInfo& metric = *workload.add_metrics();
    metric.set_name(name);
    metric.set_unit(name == "throughput" ? "tokens/s" : FindDefinition(name)->unit);
    metric.set_description(name == "throughput"
                               ? "The tokens that are generated in a second, over all requests."
                               : FindDefinition(name)->description);
  }
  return workload;
}

bool MeasuresRunningServer(const v1::Task& task) {
  return task.workload() == kServing && task.params().contains(kUrl);
}

void CheckServing(const v1::Task& task) {
  CheckServerOfTask(task);
  CheckPromptsOfTask(task);
  RequestTimeout(task.params());
  StartupTimeout(task.params());
  if (task.profile()) throw Invalid("{} cannot profile a server's operators", kServing);
}

std::chrono::nanoseconds RequestTimeout(const Params& params) {
  return DurationOf(params, "request_timeout", std::chrono::minutes(10));
}

std::chrono::nanoseconds StartupTimeout(const Params& params) {
  return DurationOf(params, "startup_timeout", std::chrono::minutes(30));
}

}  // namespace regatta
