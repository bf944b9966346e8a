#include "runner/tuning/search.h"

#include <algorithm>
#include <cmath>
#include <iomanip>

#include "runner/harness/failure.h"

namespace regatta::runner {
namespace {

// A brief trial cannot tell smaller differences from noise.
constexpr double kSmallestGain = 1.03;

// Empty if they agree.
std::string DifferenceFromEager(const std::vector<Output>& outputs, const std::vector<Output>& eager) {
  if (!std::ranges::equal(outputs, eager, [](const Output& a, const Output& b) {
        return a.values.size() == b.values.size();
      }))
    return "its output does not have the shape of eager's";
  for (std::size_t i = 0; i < eager.size(); ++i) {
    double distance = 0;
    double norm = 0;
    for (std::size_t j = 0; j < eager[i].values.size(); ++j) {
      distance = std::hypot(distance, outputs[i].values[j] - eager[i].values[j]);
      norm = std::hypot(norm, eager[i].values[j]);
    }
    if (std::isnan(distance) || distance > eager[i].tolerance * norm) {
      return Text("its ", eager[i].name, " differs from eager's by ", std::setprecision(3),
                  100 * distance / norm, "%, and ", 100 * eager[i].tolerance, "% is allowed");
    }
  }
  return "";
}

}  // namespace

std::vector<Candidate> Search(const SearchSpace& space, const std::function<Trial(Strategy)>& run_trial) {
  const Trial eager = run_trial(Strategy());
  std::vector<Candidate> candidates = {eager.candidate};
  if (!eager.candidate.rate) return candidates;
  const auto checked = [&](Strategy strategy) -> Candidate {
    const Trial trial = run_trial(strategy);
    if (!trial.candidate.rate) return trial.candidate;
    const std::string difference = DifferenceFromEager(trial.outputs, eager.outputs);
    return difference.empty() ? trial.candidate
                              : Candidate{.strategy = strategy, .note = difference, .failed = true};
  };

  std::vector<Strategy> layouts = {space.usual};
  if (space.usual.winograd) layouts.push_back({.fused = true, .channels_last = true});
  if (space.has_packed_products) layouts.push_back({.fused = true, .blas = true});
  if (space.has_images) layouts.push_back({.fused = true, .channels_last = !space.usual.channels_last});
  for (const Strategy layout : layouts) candidates.push_back(checked(layout));
  // The usual strategy seldom loses to eager unless something disturbed its trial, so in that case it is
  // tried again.
  if (Candidate& usual = candidates[1]; usual.rate && Choose(candidates, space.usual) != space.usual)
    usual.rate = std::max(usual.rate, checked(space.usual).rate);

  // Where launching takes most of the time, the better layout shows only in a graph.
  for (std::size_t i = 0; space.has_graphs && i < layouts.size(); ++i) {
    Strategy graph = layouts[i];
    graph.graph = true;
    if (candidates[i + 1].rate) candidates.push_back(checked(graph));
  }

  Strategy compiled = Choose(candidates, space.usual);
  compiled.winograd = false;
  compiled.compiled = true;
  compiled.graph =
      std::ranges::any_of(candidates, [](const Candidate& each) { return each.strategy.graph && each.rate; });
  candidates.push_back(space.why_not_compiled.empty()
                           ? checked(compiled)
                           : Candidate{.strategy = compiled, .note = "not tried: " + space.why_not_compiled});
  return candidates;
}

Strategy Choose(const std::vector<Candidate>& candidates, Strategy usual) {
  const auto found = std::ranges::find(candidates, usual, &Candidate::strategy);
  if (found == candidates.end() || (!found->rate && !found->failed)) return usual;
  const Candidate& fastest = *std::ranges::max_element(
      candidates, {}, [](const Candidate& candidate) { return candidate.rate.value_or(0); });
  return fastest.rate.value_or(0) > kSmallestGain * found->rate.value_or(0) ? fastest.strategy : usual;
}

}  // namespace regatta::runner
