#pragma once

#include <filesystem>
#include <vector>

#include "runner/datasets/image_set.h"

namespace regatta::runner {

// The JPEG and PNG files in and below a folder, by path. Other files are passed over.
std::vector<std::filesystem::path> FindImages(const std::filesystem::path& folder);

// A folder for each class, as ImageNet has them: under `train/` and `val/`, or directly in the folder.
// Training takes a random crop and flip, and validation the centre.
ImageData OpenImageFolder(const std::filesystem::path& given, int side);

}  // namespace regatta::runner
