#include "runner/loops/slowest_rank.h"

#include <algorithm>

namespace regatta::runner {

void FindSlowestRank(Workload& workload, const Context& context) {
  constexpr int kSteps = 4;  // The shortest counts, since the first may compile.
  const Group& group = context.group;
  if (group.size() == 1 || !workload.Isolate()) return;
  double shortest = Seconds::max().count();
  for (int step = 0; step < kSteps; ++step) {
    group.Max({0});  // They start together, and so compete for the host as they did when measured.
    const auto start = std::chrono::steady_clock::now();
    workload.Step();
    context.device.Synchronize();
    shortest = std::min(shortest, Seconds(std::chrono::steady_clock::now() - start).count());
  }
  std::vector<double> times(group.size());
  times[group.rank()] = shortest;
  times = group.Sum(times);
  const auto slowest = std::ranges::max_element(times);
  context.events.Metric("slowest_rank", static_cast<double>(slowest - times.begin()), "rank");
  context.events.Metric("slowest_rank_step_time", *slowest, "s");
  context.events.Metric("fastest_rank_step_time", std::ranges::min(times), "s");
}

}  // namespace regatta::runner
