#include "core/types/annotations.h"
#include "core/types/params.h"
#include "present/json/json.h"
#include "present/json/json_parts.h"

namespace regatta {

std::string HistoryJson(std::span<const v1::MetricHistory> series, bool more) {
  const auto entry_json = [](const v1::MetricHistory::Entry& entry) -> Json {
    return {{"job", IdJson(entry.job_id())},
            {"name", If(!entry.job_name().empty(), entry.job_name())},
            {"time", TimeJson(entry.time())},
            {"commit", If(entry.tags().contains(kCommitTag), Lookup(entry.tags(), kCommitTag))},
            {"tags", Object(entry.tags())},
            {"value", entry.value()},
            {"repeats", Array(entry.repeats())},
            {"flags", Array(entry.flags())},
            {"timing", If(!entry.timing().empty(), entry.timing())},
            {"findings", Array(entry.findings(), IdJson)}};
  };
  const auto series_json = [&](const v1::MetricHistory& history) {
    Json json = MeasuredPointJson(history.point());
    json.update({{"metric", history.metric()},
                 {"unit", history.unit()},
                 {"better", history.better()},
                 {"points", Array(history.entries(), entry_json)}});
    return json;
  };
  return Dump({{"series", Array(series, series_json)}, {"more", more}});
}

}  // namespace regatta
