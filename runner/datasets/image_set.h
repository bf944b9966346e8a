#pragma once

#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "runner/datasets/image.h"

namespace regatta::runner {

// An object's class, and its centre and size as shares of the image's.
struct Box {
  int label = 0;
  double x = 0;
  double y = 0;
  double width = 0;
  double height = 0;
};

// A square image as a model sees it, with its class or its objects.
struct Example {
  Image image;
  std::int64_t label = 0;
  std::vector<Box> boxes;
};

// Images on disk. Several threads may load at once.
struct ImageSet {
  std::int64_t size = 0;
  std::function<Example(std::int64_t index, std::mt19937& random)> load;
};

struct ImageData {
  ImageSet training;    // Augmented.
  ImageSet validation;  // Not augmented. Empty if there is none.
  ImageSet plain;       // The validation images or, failing those, the training ones; not augmented.
  std::int64_t classes = 0;
  std::string identity;
  std::vector<std::string> assumptions;  // What had to be guessed, for the user.
};

inline double Between(double low, double high, std::mt19937& random) {
  return std::uniform_real_distribution(low, high)(random);
}

}  // namespace regatta::runner
