#pragma once

#include <algorithm>
#include <chrono>
#include <random>

namespace regatta {

// Delays that double up to a ceiling. Each is drawn from its upper half, so that a fleet does not return as
// one.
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
