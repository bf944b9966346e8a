#pragma once

#include <filesystem>

namespace regatta {

// Frees the folder's name at once, and removes what it held, even folders that a run made read-only. A
// removal that takes more than a moment goes on in the background, since it must not hold up the agent's one
// thread.
void DiscardFolder(const std::filesystem::path& folder);

// Discards everything in the folder, such as what an earlier agent process left there.
void DiscardContents(const std::filesystem::path& folder);

// Whether any removal is still going on. It would disturb a benchmark.
bool IsRemovingFolders();

}  // namespace regatta
