#pragma once

#include <set>
#include <string>
#include <string_view>

#include "regatta/v1/manifest.pb.h"

namespace regatta {

// Throws unless the path names something inside a folder.
void CheckRelativePath(std::string_view path);

// Throws unless it is within the limits, and every path stays inside the folder that it is unpacked in.
void CheckManifest(const v1::Manifest& manifest);

std::set<std::string> BlobsOf(const v1::Manifest& manifest);

}  // namespace regatta
