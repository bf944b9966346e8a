#pragma once

#include <boost/json/value.hpp>

#include <string_view>

namespace regatta::loadgen {

// An object's field. It is null if there is no such field, or if `value` is no object.
inline const boost::json::value& Field(const boost::json::value& value, std::string_view name) {
  static const boost::json::value kNull;
  const boost::json::value* found = value.is_object() ? value.get_object().if_contains(name) : nullptr;
  return found != nullptr ? *found : kNull;
}

// Empty unless the value is a string.
inline std::string_view TextOf(const boost::json::value& value) {
  return value.is_string() ? std::string_view(value.get_string()) : std::string_view();
}

}  // namespace regatta::loadgen
