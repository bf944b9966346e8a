#include "agent/attempt/setup_cache.h"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <fcntl.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>

#include "agent/process/folder_removal.h"
#include "base/digest.h"
#include "core/plan/command.h"
#include "core/plan/devices.h"
#include "core/types/limits.h"
#include "core/types/params.h"
#include "core/types/workload_names.h"
#include "system/files.h"
#include "system/folder_walk.h"

namespace regatta {
namespace {

constexpr std::size_t kSetupCacheBytes = 2 * limits::kSetupBytes;
constexpr std::size_t kSetupsCached = 32;

// It keeps the time, by which make and Python tell whether what was built from the file is still good.
void CopyRegularFile(const FolderEntry& entry, const std::filesystem::path& target,
                     const std::stop_token& stop) {
  const Descriptor source = entry.OpenRegularFile();
  if (source.get() < 0) throw Failed("{} is not a readable file of the command's own", entry.path);
  const Descriptor copy = Open(target, O_WRONLY | O_CREAT | O_EXCL);
  for (std::string piece; !stop.stop_requested() && !(piece = ReadUpTo(source, 4 << 20)).empty();)
    WriteAll(copy, piece);
#ifdef __APPLE__
  const std::array times = {entry.status.st_atimespec, entry.status.st_mtimespec};
#else
  const std::array times = {entry.status.st_atim, entry.status.st_mtim};
#endif
  if (fchmod(copy.get(), (entry.status.st_mode & 0777) | S_IRUSR) != 0 ||
      futimens(copy.get(), times.data()) != 0)
    throw SystemError("write " + target.string());
}

// Copies folders, regular files and links, as links. Returns the files' size.
std::size_t CopyFolder(const std::filesystem::path& source, const std::filesystem::path& target,
                       const std::stop_token& stop) {
  if (mkdir(target.c_str(), 0700) != 0) throw SystemError("make " + target.string());
  std::size_t bytes = 0;
  WalkFolder(source, [&](const FolderEntry& entry) {
    if (S_ISDIR(entry.status.st_mode)) std::filesystem::create_directory(target / entry.path);
    if (S_ISLNK(entry.status.st_mode))
      std::filesystem::create_symlink(entry.LinkTarget(), target / entry.path);
    if (S_ISREG(entry.status.st_mode)) {
      bytes += entry.status.st_size;
      if (bytes > limits::kSetupBytes)
        throw Failed("it may leave {} GiB; keep large data outside the working folder",
                     limits::kSetupBytes >> 30);
      CopyRegularFile(entry, target / entry.path, stop);
    }
    if (stop.stop_requested()) throw Failed("the copy was stopped");
    return true;
  });
  return bytes;
}

}  // namespace

std::string SetupKey(const AgentSettings& settings, const v1::Task& task) {
  const v1::Command& command = task.command();
  const auto variables = SetupVariables(task);
  return Sha256(fmt::format("{:?} {:?} {:?} {:?} {} {} {} {:?}", task.owner(),
                            FillPlaceholders(task, command.setup()), task.upload(),
                            Lookup(task.params(), kImage), variables,
                            std::vector(command.secrets().begin(), command.secrets().end()),
                            KindOf(task.device()), settings.run_as));
}

// The file `size` is written last, so an entry that has it is whole.
bool SetupCache::Has(const std::string& key) const { return std::filesystem::exists(folder_ / key / "size"); }

void SetupCache::Save(const std::string& key, const std::filesystem::path& work,
                      const std::stop_token& stop) const {
  DiscardFolder(folder_ / key);
  std::filesystem::create_directories(folder_ / key);
  std::filesystem::permissions(folder_, std::filesystem::perms::owner_all);
  try {
    const std::size_t bytes = CopyFolder(work, folder_ / key / "work", stop);
    Trim(key, bytes);
    sync();  // After a power cut, the entry must not look whole while its files are not.
    ReplaceFile(folder_ / key / "size", std::to_string(bytes));
  } catch (const std::exception&) {
    DiscardFolder(folder_ / key);
    throw;
  }
}

void SetupCache::CopyTo(const std::string& key, const std::filesystem::path& target,
                        const std::stop_token& stop) const {
  std::filesystem::last_write_time(folder_ / key, std::filesystem::file_time_type::clock::now());
  CopyFolder(folder_ / key / "work", target, stop);
}

void SetupCache::Trim(const std::string& new_key, std::size_t new_bytes) const {
  std::multimap<std::filesystem::file_time_type, std::filesystem::path, std::greater<>> entries;
  std::error_code gone;  // One that was discarded earlier may vanish at any time.
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(folder_)) {
    if (entry.path().filename() != new_key) entries.emplace(entry.last_write_time(gone), entry.path());
  }
  std::size_t bytes = new_bytes;
  std::size_t count = 1;
  for (const auto& [used, path] : entries) {
    std::size_t size = 0;
    const bool is_whole = absl::SimpleAtoi(ReadFile(path / "size").value_or(""), &size);
    bytes += size;
    if (!is_whole || bytes > kSetupCacheBytes || ++count > kSetupsCached) DiscardFolder(path);
  }
}

}  // namespace regatta
