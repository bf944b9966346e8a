#include <absl/strings/str_split.h>

#include <map>
#include <set>

#include "base/error.h"
#include "core/formats/common/format.h"
#include "core/formats/text/json_items.h"
#include "core/metrics/values.h"
#include "core/types/run_state.h"

namespace regatta {
namespace {

using nlohmann::json;

void ReadTimes(const json& item, v1::Result& result) {
  const std::map<std::string, double> units = {{"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3}, {"s", 1}};
  const auto unit = units.find(item.value("time_unit", "ns"));
  if (unit == units.end()) throw Invalid("unknown time_unit {}", item.at("time_unit").dump());
  const double seconds = PositiveNumber(item, "real_time") * unit->second;
  SetValue(result, "iteration_time", seconds, "s");
  SetValue(result, "cpu_time", item.at("cpu_time").get<double>() * unit->second, "s");
  if (item.contains("items_per_second")) {
    SetValue(result, "throughput", PositiveNumber(item, "items_per_second"), "items/s");
  } else if (item.contains("bytes_per_second")) {
    SetValue(result, "throughput", PositiveNumber(item, "bytes_per_second") / 1e9, "GB/s");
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

// The case that an item is of, and which aggregate of it the item is. That is empty for a measurement.
std::pair<std::string, std::string> Classify(const json& item, const std::set<std::string>& names) {
  const auto name = item.at("name").get<std::string>();
  if (item.contains("run_type"))
    return {item.value("run_name", name),
            item["run_type"] == "aggregate" ? item.value("aggregate_name", "other") : ""};
  // Up to version 1.4.1 only the name shows it. A case that merely ends in `_mean` has no `_stddev` beside
  // it.
  const std::size_t end = name.rfind('_');
  const std::string base = name.substr(0, end);
  const std::string suffix = end == std::string::npos ? "" : name.substr(end + 1);
  const bool of_repetitions =
      (suffix == "mean" || suffix == "median" || suffix == "stddev" || suffix == "cv") &&
      names.contains(base + "_mean") && names.contains(base + "_stddev");
  return of_repetitions || suffix == "BigO" || suffix == "RMS" ? std::pair(base, suffix)
                                                               : std::pair(name, std::string());
}

void ReadGoogleBenchmark(const TextFile& file, const ImportNames& /*names*/, v1::Archive& archive) {
  std::set<std::string> names;
  std::set<std::string> repeated;
  ForEachItem(file, "benchmarks", [&](const json& document, const json& item) {
    if (names.empty()) {
      for (const json& each : document.at("benchmarks")) names.insert(each.value("name", ""));
    }
    const auto [name, aggregate] = Classify(item, names);
    // An aggregate repeats what the repetitions before it say, unless they were left out.
    if (aggregate.empty()) {
      repeated.insert(name);
    } else if (repeated.contains(name) || aggregate != "mean") {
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

const Registration<Format> kGoogleBenchmark({.name = "google-benchmark",
                                             .order = 120,
                                             .signature = R"(\A\s*\{(?s:.)*"benchmarks"\s*:)",
                                             .read = ReadGoogleBenchmark});

}  // namespace
}  // namespace regatta
