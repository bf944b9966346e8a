#pragma once

#include <filesystem>

#include "core/types/params.h"

namespace regatta {

// Adds `cloud` (`ec2` or `gce`) and `instance`, as far as the firmware tells them. It asks no metadata
// service.
void DescribeCloud(const std::filesystem::path& root, Params& facts);

}  // namespace regatta
