#include <algorithm>
#include <map>

#include "base/error.h"
#include "core/formats/common/format.h"
#include "core/formats/text/json_items.h"
#include "core/metrics/summary.h"
#include "core/metrics/values.h"
#include "core/types/workload_names.h"

namespace regatta {
namespace {

using nlohmann::json;

void ReadHyperfine(const TextFile& file, const ImportNames& /*names*/, v1::Archive& archive) {
  ForEachItem(file, "results", [&](const json& /*document*/, const json& item) {
    v1::Run& run = AddRun(archive, "", kCommand);
    auto& params = *run.mutable_task()->mutable_params();
    for (const auto& [name, value] : item.value("parameters", std::map<std::string, std::string>()))
      params[name] = value;
    params[kCommand] = item.at("command").get<std::string>();
    v1::Result& result = *run.mutable_result();
    std::vector<double> times = item.value("times", std::vector<double>());
    if (times.empty()) times = {PositiveNumber(item, "mean")};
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

const Registration<Format> kHyperfine({.name = "hyperfine",
                                       .order = 130,
                                       .signature = R"(\A\s*\{(?s:.)*"results"\s*:)",
                                       .read = ReadHyperfine});

}  // namespace
}  // namespace regatta
