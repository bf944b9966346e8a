#pragma once

#include <filesystem>
#include <vector>

#include "runner/datasets/image_set.h"

namespace regatta::runner {

// Rows of `class x y width height`, or of a class and a polygon's corners. A missing file means no objects.
std::vector<Box> ReadYoloLabels(const std::filesystem::path& file, int classes);

// `images/train` with `labels/train`, or `train/images` with `train/labels`, and the same for `val`; or just
// `images` with `labels`. Training takes a mosaic of four images, scaled, shifted and flipped at random.
// Validation fits one image into the square.
ImageData OpenYoloFolder(const std::filesystem::path& given, int side, int classes);

}  // namespace regatta::runner
