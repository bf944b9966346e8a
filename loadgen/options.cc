#include "loadgen/options.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "base/durations.h"
#include "base/error.h"
#include "core/plan/serving.h"
#include "core/plan/sweep.h"

namespace regatta::loadgen {
namespace {

double NumberOf(std::string_view text) {
  double number = 0;
  if (!absl::SimpleAtod(text, &number)) throw Invalid("'{}' is not a number", text);
  return number;
}

std::optional<std::int64_t> IntegerOf(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional(static_cast<std::int64_t>(NumberOf(text)));
}

LengthRange RangeOf(const Params& params, const std::string& name) {
  const std::int64_t least = IntegerOf(Lookup(params, name)).value_or(0);
  return {.least = least, .most = IntegerOf(Lookup(params, name + "_max")).value_or(least)};
}

std::vector<LoadSetting> LoadsOf(const Params& params) {
  const std::string rates = Lookup(params, "rate");
  const std::string concurrencies = Lookup(params, "concurrency");
  if (rates == kHighestRate) return {{.concurrency = IntegerOf(concurrencies)}};
  std::vector<LoadSetting> loads;
  for (const std::string_view each : absl::StrSplit(rates.empty() ? concurrencies : rates, ',')) {
    loads.push_back(rates.empty()
                        ? LoadSetting{.concurrency = IntegerOf(each).value_or(1)}
                        : LoadSetting{.rate = NumberOf(each), .concurrency = IntegerOf(concurrencies)});
  }
  return loads;
}

}  // namespace

Options::Options(std::span<const std::string> arguments) {
  const auto dashes = std::ranges::find(arguments, "--");
  if (dashes != arguments.end()) server.assign(dashes + 1, arguments.end());

  v1::Benchmark benchmark;
  for (const std::string& argument : std::span(arguments.begin(), dashes)) {
    const auto [name, value] =
        std::pair<std::string, std::string>(absl::StrSplit(argument, absl::MaxSplits('=', 1)));
    if (name == "--key-file") {
      key_file = value;
    } else if (name == "--seconds") {
      seconds = NumberOf(value);
    } else if (name == "--precision") {
      precision = NumberOf(value);
    } else {
      v1::Axis& axis = *benchmark.add_sweep();
      axis.set_name(name);
      const bool is_list = name == "rate" || name == "concurrency";
      for (const std::string_view each : absl::StrSplit(value, is_list ? ',' : '\0')) axis.add_values(each);
    }
  }
  for (const std::string& word : server) benchmark.mutable_command()->add_argv(word);

  // This checks the parameters and fills in their defaults, as it does for a job.
  const std::vector<v1::Task> tasks = ExpandSweep(benchmark, ServingWorkload());
  if (tasks.size() != 1) throw Invalid("these parameters make {} runs, and not one", tasks.size());
  ReadParams(tasks[0].params());
}

void Options::ReadParams(const Params& params) {
  url = Lookup(params, kUrl);
  api = Lookup(params, "api");
  model = Lookup(params, "model");
  prompt = RangeOf(params, "prompt");
  output = RangeOf(params, "output");
  shared_prefix = IntegerOf(Lookup(params, "shared_prefix")).value_or(0);
  data = Lookup(params, "data");
  ignore_eos = Lookup(params, "ignore_eos") != "no";
  seed = IntegerOf(Lookup(params, "seed"));
  point = FormatParams(params);
  loads = LoadsOf(params);
  finds_rate = Lookup(params, "rate") == kHighestRate;
  poisson = Lookup(params, "arrivals") != "constant";
  limits = ParseLatencyLimits(Lookup(params, kWithin));
  requests = IntegerOf(Lookup(params, "requests"));
  warmup = IntegerOf(Lookup(params, "warmup"));
  request_timeout = RequestTimeout(params);
  startup_timeout = StartupTimeout(params);
}

}  // namespace regatta::loadgen
