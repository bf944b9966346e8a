// Runs the server's detector over histories. A line of input is one series: for each night, the level of its
// tick and the level that reruns would have. A line of output has the nights of its findings.
#include <iostream>
#include <sstream>
#include <string>

#include "core/schedule/schedule.h"
#include "core/watch/detector.h"

int main() {
  using regatta::WatchEvent;
  const double min_change = regatta::MinChangeOf({});
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream levels(line);
    regatta::v1::Watch watch;
    double tick = 0;
    double again = 0;
    for (int night = 0; levels >> tick >> again; ++night) {
      WatchEvent event = regatta::Observe(watch, {.level = tick}, min_change);
      if (event == WatchEvent::kRerun) {
        event = regatta::Observe(watch, {.level = again, .rerun = true}, min_change);
      }
      if (event == WatchEvent::kConfirmed) std::cout << night << ' ';
    }
    std::cout << '\n';
  }
}
