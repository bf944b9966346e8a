#include "present/json/json.h"
#include "present/json/json_parts.h"

namespace regatta {
namespace {

Json OptionJson(const v1::Advice::Option& option) {
  const v1::Metric& cost = option.cost_per_month();
  return {{"machine", option.machine()},
          {"plan", option.plan()},
          {"count", option.count()},
          {"utilisation", option.utilisation()},
          {"cost_per_month", cost.value()},
          {"cost_per_month_low", If(cost.has_low(), cost.low())},
          {"cost_per_month_high", If(cost.has_high(), cost.high())},
          {"total_cost", option.total_cost()},
          {"device", If(!option.device().empty(), option.device())},
          {"job", IdJson(option.job_id())},
          {"workload", option.workload()},
          {"params", Object(option.params())},
          {"rate", MetricJson(option.rate())},
          {"seconds", option.seconds()},
          {"limited", Object(option.limited(), MetricJson)},
          {"price", PriceJson(option.price())},
          {"price_age_days", If(option.has_price_age_days(), option.price_age_days())},
          {"watts", If(option.has_watts(), option.watts())},
          {"energy_scope", If(option.has_watts(), option.energy_scope())},
          {"flags", Array(option.flags())}};
}

Json ScoreJson(const v1::Advice::Score& each) {
  return {{"machine", each.machine()},
          {"score", each.score().value()},
          {"low", If(each.score().has_low(), each.score().low())},
          {"high", If(each.score().has_high(), each.score().high())},
          {"workloads", Object(each.workloads())},
          {"price", If(each.has_price(), PriceJson(each.price()))}};
}

Json ExclusionJson(const v1::Advice::Exclusion& each) {
  return {{"machine", If(!each.machine().empty(), each.machine())}, {"reason", each.reason()}};
}

Json BreakEvenJson(const v1::Advice::BreakEven& each) {
  return {{"machine", each.machine()},
          {"rented", each.rented()},
          {"plan", each.plan()},
          {"hours_per_month", If(each.has_hours_per_month(), each.hours_per_month())}};
}

}  // namespace

std::string AdviceJson(const v1::Advice& advice, const std::string& url) {
  return Dump({{"conclusions", Array(advice.conclusions())},
               {"options", Array(advice.options(), OptionJson)},
               {"lead", If(!advice.lead().empty(), advice.lead())},
               {"months", If(advice.months() > 0, advice.months())},
               {"once", advice.once()},
               {"break_evens", Array(advice.break_evens(), BreakEvenJson)},
               {"scores", Array(advice.scores(), ScoreJson)},
               {"baseline", If(!advice.baseline().empty(), advice.baseline())},
               {"excluded", Array(advice.excluded(), ExclusionJson)},
               {"notes", Array(advice.notes())},
               {"url", If(!url.empty(), url)}});
}

}  // namespace regatta
