#include <absl/strings/str_split.h>
#include <nlohmann/json.hpp>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/origin.h"
#include "core/formats/format.h"
#include "core/metrics/summary.h"
#include "core/metrics/values.h"
#include "core/types/run_state.h"
#include "core/types/workload_names.h"

namespace regatta {
namespace {

using nlohmann::json;

// Calls `read` with the document and each item of one of its arrays.
template <typename Read>
void ForEachItem(const TextFile& file, const char* array, const Read& read) {
  constexpr int kDeepest = 32;
  RequireUtf8(file);
  // Google Benchmark writes these three, which JSON does not have.
  static const RE2 kNotFinite(R"((?m)(":\s*)(-?NaN|-?Infinity)(,?)$)");
  std::string text = file.text;
  RE2::GlobalReplace(&text, kNotFinite, R"(\1null\3)");
  std::string place = file.name;
  try {
    const json document = json::parse(text, [&](int depth, json::parse_event_t, const json&) {
      if (depth > kDeepest) throw Invalid("{} is nested more than {} deep", file.name, kDeepest);
      return true;
    });
    for (int number = 1; const json& item : document.at(array)) {
      place = fmt::format("{}: item {} of `{}`", file.name, number++, array);
      At(place, [&] { read(document, item); });
    }
  } catch (const json::exception& error) {
    const std::string_view cause = error.what();
    throw Invalid("{}: {}", place, cause.substr(cause.find(' ') + 1));  // Without the library's code.
  }
}

double Positive(const json& item, const char* key) {
  const json& value = item.at(key);
  if (!value.is_number() || value <= 0) throw Invalid("{} cannot be {}", key, value.dump());
  return value.get<double>();
}

void ReadTimes(const json& item, v1::Result& result) {
  const std::map<std::string, double> units = {{"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3}, {"s", 1}};
  const auto unit = units.find(item.at("time_unit").get<std::string>());
  if (unit == units.end()) throw Invalid("unknown time_unit {}", item.at("time_unit").dump());
  const double seconds = Positive(item, "real_time") * unit->second;
  SetValue(result, "iteration_time", seconds, "s");
  SetValue(result, "cpu_time", item.at("cpu_time").get<double>() * unit->second, "s");
  if (item.contains("items_per_second")) {
    SetValue(result, "throughput", Positive(item, "items_per_second"), "items/s");
  } else if (item.contains("bytes_per_second")) {
    SetValue(result, "throughput", Positive(item, "bytes_per_second") / 1e9, "GB/s");
  } else {
    SetValue(result, "throughput", 1 / seconds, "iterations/s");
  }
}

void ReadContext(const json& context, v1::Result& result) {
  for (const char* key : {"date", "num_cpus", "library_build_type", "library_version"}) {
    if (context.contains(key))
      (*result.mutable_environment())[key] =
          context[key].is_string() ? context[key].get<std::string>() : context[key].dump();
  }
  if (context.value("library_build_type", "") == "debug") {
    AddFlag(result, "debug-build", "Google Benchmark was built without optimisation",
            "Build it in release mode.");
  }
  if (context.value("cpu_scaling_enabled", false)) {
    AddFlag(result, "cpu-scaling", "Google Benchmark warned that the CPU's clock could vary",
            "Use the performance governor.");
  }
}

}  // namespace

void ReadGoogleBenchmark(const TextFile& file, v1::Archive& archive) {
  std::set<std::string> repeated;
  ForEachItem(file, "benchmarks", [&](const json& document, const json& item) {
    const auto name = item.value("run_name", item.at("name").get<std::string>());
    // An aggregate repeats what the repetitions before it say, unless they were left out.
    if (item.value("run_type", "") != "aggregate") {
      repeated.insert(name);
    } else if (repeated.contains(name) || item.value("aggregate_name", "") != "mean") {
      return;
    }
    const json context = document.value("context", json::object());
    const std::pair<std::string, std::string> parts = absl::StrSplit(name, absl::MaxSplits('/', 1));
    v1::Run& run = AddRun(archive, context.value("host_name", ""), parts.first);
    if (!parts.second.empty()) (*run.mutable_task()->mutable_params())["case"] = parts.second;
    if (const bool failed = item.value("error_occurred", false); failed || item.value("skipped", false)) {
      run.set_state(failed ? v1::RUN_STATE_FAILED : v1::RUN_STATE_SKIPPED);
      run.set_reason(failed ? reason::kError : reason::kUnsupported);
      run.set_message(item.value(failed ? "error_message" : "skip_message", ""));
      return;
    }
    ReadTimes(item, *run.mutable_result());
    ReadContext(context, *run.mutable_result());
  });
}

void ReadHyperfine(const TextFile& file, v1::Archive& archive) {
  ForEachItem(file, "results", [&](const json& /*document*/, const json& item) {
    v1::Run& run = AddRun(archive, "", kCommand);
    auto& params = *run.mutable_task()->mutable_params();
    for (const auto& [name, value] : item.value("parameters", std::map<std::string, std::string>()))
      params[name] = value;
    params[kCommand] = item.at("command").get<std::string>();
    v1::Result& result = *run.mutable_result();
    std::vector<double> times = item.value("times", std::vector<double>());
    if (times.empty()) times = {Positive(item, "mean")};
    if (std::ranges::min(times) < 0) throw Invalid("a time is negative");
    (*result.mutable_metrics())["total_time"] = ToMetric(EstimateMean(times), "s");
    if (item.contains("user"))
      SetValue(result, "cpu_time", item.at("user").get<double>() + item.value("system", 0.0), "s");
    const json codes = item.value("exit_codes", json::array());
    if (const auto failures = std::ranges::count_if(codes, [](const json& code) { return code != 0; });
        failures > 0) {
      AddFlag(result, "invalid", fmt::format("the command failed in {} of {} runs", failures, codes.size()),
              "Fix the command.");
    }
  });
}

}  // namespace regatta
