#pragma once

#include <algorithm>
#include <chrono>
#include <random>

namespace regatta {

// Retry delays that double up to a ceiling. Each is random between half and all of its bound, so that agents
// do not all reconnect at the same moment.
class Backoff {
 public:
  std::chrono::milliseconds Next(std::chrono::milliseconds ceiling) {
    const std::chrono::milliseconds bound = std::min(bound_, ceiling);
    bound_ = bound * 2;
    return std::chrono::milliseconds(
        std::uniform_int_distribution(bound.count() / 2, bound.count())(random_));
  }

  void Reset() { bound_ = kFirst; }

 private:
  static constexpr std::chrono::milliseconds kFirst{100};

  std::chrono::milliseconds bound_ = kFirst;
  std::minstd_rand random_{std::random_device()()};
};

}  // namespace regatta
