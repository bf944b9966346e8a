#include "runner/tuning/strategy.h"

#include <array>
#include <utility>

#include "runner/harness/failure.h"

namespace regatta::runner {
namespace {

constexpr std::array<std::pair<const char*, bool Strategy::*>, 7> kStrategyParts = {
    {{"fused", &Strategy::fused},
     {"kernels", &Strategy::kernels},
     {"channels-last", &Strategy::channels_last},
     {"winograd", &Strategy::winograd},
     {"blas", &Strategy::blas},
     {"compiled", &Strategy::compiled},
     {"graph", &Strategy::graph}}};

}  // namespace

Strategy Strategy::Named(const std::string& name) {
  Strategy strategy;
  for (const auto& [word, part] : kStrategyParts) strategy.*part = name.find(word) != std::string::npos;
  if (strategy.Name() != name) {
    throw Failure(kBadInput, "'", name,
                  "' is neither eager nor some of fused+kernels+channels-last+winograd+blas+compiled+graph, "
                  "in that order");
  }
  return strategy;
}

std::string Strategy::Name() const {
  std::string name;
  for (const auto& [word, part] : kStrategyParts) {
    if (this->*part) name += Text(name.empty() ? "" : "+", word);
  }
  return name.empty() ? "eager" : name;
}

}  // namespace regatta::runner
