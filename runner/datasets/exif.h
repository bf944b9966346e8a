#pragma once

#include <string_view>

#include "runner/datasets/image.h"

namespace regatta::runner {

// Turns a photograph upright, as its EXIF data asks. Labels are drawn on the upright picture. `exif` starts
// at the TIFF header. Damaged data is ignored, as viewers do.
Image TurnUpright(Image image, std::string_view exif);

}  // namespace regatta::runner
