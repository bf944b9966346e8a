#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "runner/harness/workload.h"
#include "runner/tuning/strategy.h"

// Which strategies `mode=tuned` tries, and which of them it takes. Nothing here touches a device or a clock.
namespace regatta::runner {

struct Candidate {
  Strategy strategy;
  std::optional<double> rate;
  std::string unit;
  std::string note;     // Why it has no rate.
  bool failed = false;  // As opposed to not having been tried to its end.
};

// What came of running a candidate briefly.
struct Trial {
  Candidate candidate;
  std::vector<Output> outputs;
};

struct SearchSpace {
  Strategy usual;  // What is taken when trials show nothing better.
  bool has_images = false;
  bool has_packed_products = false;  // As in a text model's inference on a CPU.
  bool has_graphs = false;
  std::string why_not_compiled;  // Empty if compilation is to be tried.
};

// Tries `eager`, each layout, the other library or algorithm for products, each layout in a graph, and then
// the best of those compiled. A candidate whose outputs are not eager's fails. If `eager` has no rate,
// nothing can be checked, and it is the only candidate.
std::vector<Candidate> Search(const SearchSpace& space, const std::function<Trial(Strategy)>& run_trial);

// Returns the fastest candidate. The usual strategy is kept if the gain over it is small, or if it was not
// tried.
Strategy Choose(const std::vector<Candidate>& candidates, Strategy usual);

}  // namespace regatta::runner
