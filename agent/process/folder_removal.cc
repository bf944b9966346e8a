#include "agent/process/folder_removal.h"

#include <atomic>
#include <chrono>
#include <future>
#include <thread>
#include <vector>

#include "system/uuid.h"

namespace regatta {
namespace {

namespace fs = std::filesystem;

std::atomic<int> removals_going_on = 0;

void MakeRemovable(const fs::path& top) {
  std::error_code error;
  for (std::vector<fs::path> folders = {top}; !folders.empty();) {
    const fs::path folder = std::move(folders.back());
    folders.pop_back();
    if (!fs::is_directory(fs::symlink_status(folder, error))) continue;
    fs::permissions(folder, fs::perms::owner_all, error);
    for (fs::directory_iterator entry(folder, error); entry != fs::directory_iterator();
         entry.increment(error)) {
      if (entry->is_directory(error)) folders.push_back(entry->path());
    }
  }
}

}  // namespace

void DiscardFolder(const fs::path& folder) {
  std::error_code error;
  if (!fs::exists(fs::symlink_status(folder, error))) return;
  fs::path discarded = folder.parent_path() / ("regatta-discarded-" + RandomUuid());
  fs::rename(folder, discarded, error);
  if (error) return;  // Whoever needs the name next reports why it is not free.

  std::promise<void> removed;
  const std::future<void> done = removed.get_future();
  ++removals_going_on;
  std::thread([discarded = std::move(discarded), removed = std::move(removed)]() mutable {
    std::error_code ignored;
    MakeRemovable(discarded);
    fs::remove_all(discarded, ignored);
    --removals_going_on;
    removed.set_value();
  }).detach();
  done.wait_for(std::chrono::milliseconds(50));
}

void DiscardContents(const fs::path& folder) {
  std::error_code ignored;
  const std::vector<fs::path> entries(fs::directory_iterator(folder, ignored), {});
  for (const fs::path& entry : entries) DiscardFolder(entry);
}

bool IsRemovingFolders() { return removals_going_on > 0; }

}  // namespace regatta
