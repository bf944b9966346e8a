// Prints the nanoseconds that the harness takes for a step that does nothing, with the runner's own clock and
// device.

#include <iostream>

#include "runner/harness/harness.h"
#include "runner/parallel/clock.h"

namespace regatta::runner {
namespace {

struct Empty final : Workload {
  Work Step() override {
    ++steps;
    return {.amount = 1};
  }
  void Check() override {}

  std::int64_t steps = 0;
};

double NanosecondsAStep() {
  const RegattaHost host = {.devices = "cpu", .local_ranks = 1};
  const Device device("cpu", host);
  const Group group(host);
  SharedClock clock(device, group);
  std::ostream nowhere(nullptr);
  Events events(nowhere);
  Harness harness({.now = [&] { return clock.Now(); }, .synchronize = [&] { device.Synchronize(); }},
                  {.duration = Seconds(1)}, "steps/s", events, nowhere);
  const Seconds start = clock.Now();
  harness.Run([] { return std::make_unique<Empty>(); });
  return (clock.Now() - start).count() * 1e9 /
         static_cast<double>(dynamic_cast<Empty&>(harness.workload()).steps);
}

}  // namespace
}  // namespace regatta::runner

int main() { std::cout << regatta::runner::NanosecondsAStep() << '\n'; }
