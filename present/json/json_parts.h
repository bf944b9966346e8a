#pragma once

#include <google/protobuf/util/time_util.h>
#include <nlohmann/json.hpp>

#include <functional>
#include <map>
#include <optional>

#include "regatta/v1/history.pb.h"
#include "regatta/v1/result.pb.h"

namespace regatta {

// What the files behind json.h share.

using Json = nlohmann::ordered_json;

// Logs need not be UTF-8. Escaping all but ASCII also keeps control characters away from a terminal.
inline std::string Dump(const Json& json) {
  return json.dump(2, ' ', true, Json::error_handler_t::replace) + "\n";
}

template <typename Value>
Json If(bool present, const Value& value) {
  return present ? Json(value) : Json();
}

template <typename Value>
Json OrNull(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

// Ids are strings, since not every reader of JSON holds 64 bits.
inline Json IdJson(std::int64_t id) { return If(id > 0, std::to_string(id)); }

inline Json TimeJson(const google::protobuf::Timestamp& time) {
  return If(time.seconds() != 0, google::protobuf::util::TimeUtil::ToString(time));
}

template <typename Range, typename Convert = std::identity>
Json Array(const Range& items, Convert convert = {}) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(std::invoke(convert, item));
  return array;
}

template <typename Value, typename Convert = std::identity>
Json Object(const google::protobuf::Map<std::string, Value>& map, Convert convert = {}) {
  Json object = Json::object();
  for (const auto& [key, value] : std::map<std::string, Value>(map.begin(), map.end()))
    object[key] = convert(value);
  return object;
}

inline Json MetricJson(const v1::Metric& metric) {
  Json json = {{"value", metric.value()}, {"unit", metric.unit()}};
  if (!metric.projected_for().empty()) json["projected_for"] = metric.projected_for();
  if (!metric.better().empty()) json["better"] = metric.better();
  if (metric.has_low()) json["low"] = metric.low();
  if (metric.has_high()) json["high"] = metric.high();
  return json;
}

inline Json MeasuredPointJson(const v1::MeasuredPoint& point) {
  return {{"machine", If(!point.machine().empty(), point.machine())},
          {"device", If(!point.device().empty(), point.device())},
          {"workload", point.workload()},
          {"params", Object(point.params())}};
}

inline Json PriceJson(const v1::Price& price) {
  Json json = {{"subject", price.subject()},
               {"usd_per_hour", price.usd_per_hour()},
               {"plan", If(!price.plan().empty(), price.plan())},
               {"date", If(!price.date().empty(), price.date())},
               {"source", price.source()}};
  if (!price.has_owned()) return json;
  const v1::Ownership& owned = price.owned();
  json["owned"] = {{"purchase_usd", owned.purchase_usd()},
                   {"months", owned.months()},
                   {"watts", If(owned.has_watts(), owned.watts())},
                   {"usd_per_kwh", owned.usd_per_kwh()}};
  return json;
}

// Adds the `price` and `portion` of a result or a row, where it has them.
template <typename Charged>
void AddCharge(Json& json, const Charged& charged) {
  if (charged.has_price()) json["price"] = PriceJson(charged.price());
  if (!charged.has_portion()) return;
  const v1::Portion& portion = charged.portion();
  json["portion"] = {{"used", portion.used()}, {"total", portion.total()}, {"unit", portion.unit()}};
  if (charged.has_price()) json["portion"]["charged_for_whole"] = !portion.prorated();
}

}  // namespace regatta
