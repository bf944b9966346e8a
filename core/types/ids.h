#pragma once

#include <compare>
#include <cstdint>
#include <string>

namespace regatta {

// Ids that cannot be passed for one another.
template <typename Tag, typename Value>
struct Id {
  Value value{};

  auto operator<=>(const Id&) const = default;
};

using JobId = Id<struct JobTag, std::int64_t>;
using RunId = Id<struct RunTag, std::int64_t>;
using AgentId = Id<struct AgentTag, std::string>;

}  // namespace regatta
