#include "runner/datasets/exif.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace regatta::runner {
namespace {

// From 1 to 8, or 0 if the first directory has none.
std::size_t OrientationIn(std::string_view exif) {
  constexpr std::size_t kOrientationTag = 0x112;
  constexpr std::size_t kEntryBytes = 12;
  const auto number = [&](std::size_t start, std::size_t bytes) {
    std::size_t value = 0;
    for (std::size_t i = 0; i < bytes && start + bytes <= exif.size(); ++i)
      value = (value << 8) |
              static_cast<std::uint8_t>(exif[start + (exif.starts_with("II") ? bytes - 1 - i : i)]);
    return value;
  };
  const std::size_t directory = number(4, 4);
  for (std::size_t i = 0; i < number(directory, 2); ++i) {
    const std::size_t entry = directory + 2 + (i * kEntryBytes);
    if (number(entry, 2) == kOrientationTag) return number(entry + 8, 2);
  }
  return 0;
}

}  // namespace

Image TurnUpright(Image image, std::string_view exif) {
  const std::size_t orientation = OrientationIn(exif);
  if (orientation < 2 || orientation > 8) return image;
  // From 5 on, the stored rows are the picture's columns.
  const bool transposed = orientation >= 5;
  const bool reverses_x = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool reverses_y = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  Image upright(transposed ? image.height : image.width, transposed ? image.width : image.height);
  const auto width = static_cast<std::size_t>(image.width);
  const auto height = static_cast<std::size_t>(image.height);
  for (std::size_t y = 0; y < height; ++y) {
    for (std::size_t x = 0; x < width; ++x) {
      std::size_t across = reverses_x ? width - 1 - x : x;
      std::size_t down = reverses_y ? height - 1 - y : y;
      if (transposed) std::swap(across, down);
      std::copy_n(&image.rgb[3 * ((y * width) + x)], 3, &upright.rgb[3 * ((down * upright.width) + across)]);
    }
  }
  return upright;
}

}  // namespace regatta::runner
