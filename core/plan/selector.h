#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/types/labels.h"
#include "regatta/v1/agent.pb.h"

namespace regatta {

// A Kubernetes label selector, such as `os=linux,arch!=arm64,instance in (a,b),cpus>8,gpu,!spot`.
// `all` and the empty text match everything.
class Selector {
 public:
  // Throws on bad syntax.
  explicit Selector(std::string_view text);

  bool Matches(const Labels& labels) const;

  // Labels that every match has, by which a large fleet can be narrowed before it is read.
  Labels RequiredLabels() const;

 private:
  struct Requirement {
    enum class Test : std::uint8_t { kExists, kAbsent, kIn, kNotIn, kAbove, kBelow };

    bool Matches(const Labels& labels) const;

    std::string key;
    Test test = Test::kExists;
    std::vector<std::string> values;
    double bound = 0;
  };
  class Parser;

  std::vector<Requirement> requirements_;
};

// The agents of `fleet` that match. If there are none, throws an error that lists the fleet's labels.
std::vector<const v1::Agent*> SelectAgents(std::string_view selector, std::span<const v1::Agent> fleet);

}  // namespace regatta
