#include "present/json/json.h"
#include "present/json/json_parts.h"

namespace regatta {
namespace {

Json DifferenceJson(const v1::Difference& each) {
  return {{"name", each.name()},
          {"usual", If(!each.usual().empty(), each.usual())},
          {"now", If(!each.now().empty(), each.now())}};
}

Json ChangeJson(const v1::Change& change) {
  return {{"machine", change.machine()},
          {"device", change.device()},
          {"workload", change.workload()},
          {"params", Object(change.params())},
          {"metric", change.metric()},
          {"unit", change.unit()},
          {"before", change.before()},
          {"after", change.after()},
          {"failure", If(!change.failure().empty(), change.failure())},
          {"noise", change.noise()},
          {"before_run", IdJson(change.before_run_id())},
          {"after_run", IdJson(change.after_run_id())},
          {"recovered", change.recovered()},
          {"differences", Array(change.differences(), DifferenceJson)},
          {"operators", Array(change.operators(), DifferenceJson)}};
}

Json FindingObject(const v1::Finding& finding) {
  return {{"id", IdJson(finding.id())},
          {"state", finding.state()},
          {"since", TimeJson(finding.since())},
          {"closed_at", TimeJson(finding.closed_at())},
          {"changes", Array(finding.changes(), ChangeJson)}};
}

}  // namespace

std::string FindingsJson(std::span<const v1::Finding> findings) {
  return Dump({{"findings", Array(findings, FindingObject)}});
}

std::string FindingJson(const v1::Finding& finding) { return Dump(FindingObject(finding)); }

std::string OutliersJson(const OutlierSearch& search) {
  const auto outlier_json = [](const Outlier& each) -> Json {
    const v1::Run& run = *each.run;
    return {{"machine", run.machine()},
            {"device", each.Device()},
            {"run", IdJson(run.id())},
            {"workload", run.task().workload()},
            {"params", Object(run.task().params())},
            {"metric", each.metric},
            {"unit", each.unit},
            {"value", each.value},
            {"usual", each.usual},
            {"spread", each.spread},
            {"peers", each.peers},
            {"evidence", Array(each.evidence, DifferenceJson)}};
  };
  return Dump({{"outliers", Array(search.outliers, outlier_json)},
               {"compared", search.compared},
               {"without_peers", search.without_peers}});
}

}  // namespace regatta
