#include "present/html/report.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <absl/time/clock.h>

#include <algorithm>

#include "present/json/json_parts.h"

namespace regatta {
namespace {

std::string_view Asset(std::string_view name) {
  return std::ranges::find(ReportAssets(), name, &EmbeddedFile::name)->text;
}

}  // namespace

std::string RenderReport(const std::string& title, const v1::Comparison& comparison,
                         std::span<const v1::Run> runs, const RawData& raw_data) {
  const auto speed_and_cost = [](const MetricDefinition* cost) {
    return Json::array({cost->cost_of, cost->name});
  };
  const Json data = {{"columns", MetricsIn(kInReport)},
                     {"costs", Array(CostMetrics(), speed_and_cost)},
                     {"title", title},
                     {"made", absl::FormatTime("%Y-%m-%d %H:%M UTC", absl::Now(), absl::UTCTimeZone())},
                     {"version", REGATTA_VERSION},
                     {"comparison", Json::parse(ComparisonJson(comparison))},
                     {"runs", Json::parse(JobJson({}, runs, raw_data))["runs"]}};
  // Without a `<`, no text in it can end the element that holds it.
  const std::string json = absl::StrReplaceAll(data.dump(-1, ' ', true), {{"<", "\\u003c"}});
  const std::string script = absl::StrCat(Asset("parts"), Asset("charts"), Asset("sections"));
  return absl::StrReplaceAll(Asset("page"), {{"/*STYLE*/", Asset("style")},
                                             {"/*DATA*/", json},
                                             {"/*LIBRARY*/", ChartLibrary()[0].text},
                                             {"/*SCRIPT*/", script}});
}

}  // namespace regatta
