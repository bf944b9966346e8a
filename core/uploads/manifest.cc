#include "core/uploads/manifest.h"

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include "base/error.h"
#include "core/types/limits.h"

namespace regatta {

void CheckRelativePath(std::string_view path) {
  for (const std::string_view part : absl::StrSplit(path, '/')) {
    if (part.empty() || part == "." || part == ".." || absl::StrContains(part, '\0'))
      throw Invalid("the path {:?} would not stay inside its folder", path);
  }
}

void CheckManifest(const v1::Manifest& manifest) {
  static const RE2 kBlobName("[0-9a-f]{64}");
  if (manifest.files_size() > limits::kUploadFiles || manifest.ByteSizeLong() > limits::kBlobBytes)
    throw Invalid("an upload may have {} files, and {} bytes of names", limits::kUploadFiles,
                  limits::kBlobBytes);
  for (const v1::Manifest::File& file : manifest.files()) {
    CheckRelativePath(file.path());
    for (const std::string& blob : file.blobs()) {
      if (!RE2::FullMatch(blob, kBlobName))
        throw Invalid("{:?} has a blob whose name is no SHA-256", file.path());
    }
  }
}

std::set<std::string> BlobsOf(const v1::Manifest& manifest) {
  std::set<std::string> blobs;
  for (const v1::Manifest::File& file : manifest.files())
    blobs.insert(file.blobs().begin(), file.blobs().end());
  return blobs;
}

}  // namespace regatta
