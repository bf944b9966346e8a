#pragma once

#include <filesystem>

#include "regatta/v1/job.pb.h"
#include "regatta/v1/manifest.pb.h"

namespace regatta {

// If the uploaded folder is in a git checkout, tags the job with the commit, the branch and whether the
// upload differs from that commit. A tag that the job already has stays, unless it is `dirty=false` and this
// upload is dirty. A detached checkout has no branch. Without git on PATH, nothing is tagged.
void AddGitTags(const std::filesystem::path& folder, const v1::Manifest& uploaded, v1::JobSpec& spec);

}  // namespace regatta
