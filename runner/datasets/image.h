#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace regatta::runner {

struct Image {
  Image() = default;
  Image(int of_width, int of_height, std::uint8_t grey = 0)
      : width(of_width), height(of_height), rgb(std::size_t{3} * width * height, grey) {}

  int width = 0;
  int height = 0;
  std::vector<std::uint8_t> rgb;  // Row by row.
};

// A JPEG or PNG file of any colour space, whatever its extension says. A damaged one is `bad-input`.
Image ReadImage(const std::filesystem::path& file);

// Where a whole image goes on a canvas, in the canvas's pixels. It may reach beyond the edges, which crops
// it.
struct Placement {
  double x = 0;
  double y = 0;
  double width = 0;
  double height = 0;
};

// Scales bilinearly, averaging over the pixels that it shrinks.
void Draw(const Image& image, const Placement& placement, Image& canvas);

void Mirror(Image& image);

}  // namespace regatta::runner
