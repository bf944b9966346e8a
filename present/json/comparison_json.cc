#include "present/json/json.h"
#include "present/json/json_parts.h"

namespace regatta {
namespace {

Json RowJson(const v1::Comparison::Row& row) {
  Json json = {{"machine", row.machine()},
               {"device", If(!row.device().empty(), row.device())},
               {"workload", row.workload()},
               {"job", IdJson(row.job_id())},
               {"runs", Array(row.run_ids(), IdJson)},
               {"group", row.group()},
               {"repeats", row.repeats()},
               {"params", Object(row.params())},
               {"metrics", Object(row.metrics(), MetricJson)},
               {"flags", Array(row.flags())},
               {"mismatches", Array(row.mismatches())},
               {"frontier", row.frontier()}};
  if (!row.imported_from().empty()) json["imported_from"] = row.imported_from();
  AddCharge(json, row);
  return json;
}

Json GroupJson(const v1::Comparison::Group& group) {
  return {{"group", group.number()},
          {"by", group.by()},
          {"better", If(!group.better().empty(), group.better())},
          {"lead", If(!group.lead().empty(), group.lead())},
          {"conclusions", Array(group.conclusions())}};
}

Json PivotJson(const v1::Comparison::Pivot& pivot) {
  const auto line_json = [](const v1::Comparison::Pivot::Line& line) {
    return Json{{"name", line.name()},
                {"rows", Array(line.rows(), [](int row) { return If(row >= 0, row); })}};
  };
  return {{"workload", pivot.workload()},
          {"by", pivot.by()},
          {"axis", pivot.axis()},
          {"values", Array(pivot.values())},
          {"lines", Array(pivot.lines(), line_json)}};
}

}  // namespace

std::string ComparisonJson(const v1::Comparison& comparison) {
  return Dump({{"by", comparison.by()},
               {"rows", Array(comparison.rows(), RowJson)},
               {"groups", Array(comparison.groups(), GroupJson)},
               {"pivots", Array(comparison.pivots(), PivotJson)},
               {"notes", Array(comparison.notes())}});
}

}  // namespace regatta
