#include "system/folder_walk.h"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <climits>
#include <memory>
#include <vector>

#include "system/files.h"

namespace regatta {
namespace {

// Each level of a walk holds a descriptor.
constexpr std::size_t kDeepestFolder = 100;

struct OpenFolder {
  OpenFolder(Descriptor opened, std::string path_prefix)
      : folder(std::move(opened)), prefix(std::move(path_prefix)) {
    const std::unique_ptr<DIR, int (*)(DIR*)> listing(fdopendir(fcntl(folder.get(), F_DUPFD_CLOEXEC, 0)),
                                                      closedir);
    if (!listing) throw SystemError("read the folder " + prefix);
    while (const dirent* entry = readdir(listing.get())) {
      const std::string name = static_cast<const char*>(entry->d_name);
      if (name != "." && name != "..") names_left.push_back(name);
    }
    std::ranges::sort(names_left, std::greater());
  }

  Descriptor folder;
  std::string prefix;
  std::vector<std::string> names_left;
};

}  // namespace

Descriptor FolderEntry::OpenRegularFile() const {
  if (!S_ISREG(status.st_mode)) return {};
  Descriptor file(openat(parent, name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  struct stat opened{};
  if (fstat(file.get(), &opened) != 0 || !S_ISREG(opened.st_mode) || opened.st_uid != owner) return {};
  return file;
}

std::string FolderEntry::LinkTarget() const {
  std::string target(PATH_MAX, '\0');
  const ssize_t size = readlinkat(parent, name.c_str(), target.data(), target.size());
  if (size < 0) throw SystemError("read the link " + path);
  target.resize(size);
  return target;
}

void WalkFolder(const std::filesystem::path& folder, const std::function<bool(const FolderEntry&)>& visit) {
  constexpr int kFolderFlags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
  std::vector<OpenFolder> open_folders;
  open_folders.emplace_back(Open(folder, kFolderFlags), "");
  struct stat top{};
  if (fstat(open_folders[0].folder.get(), &top) != 0) throw SystemError("read " + folder.string());

  while (!open_folders.empty()) {
    OpenFolder& current = open_folders.back();
    if (current.names_left.empty()) {
      open_folders.pop_back();
      continue;
    }
    FolderEntry entry{.path = current.prefix + current.names_left.back(),
                      .parent = current.folder.get(),
                      .name = current.names_left.back(),
                      .owner = top.st_uid};
    current.names_left.pop_back();
    if (fstatat(entry.parent, entry.name.c_str(), &entry.status, AT_SYMLINK_NOFOLLOW) != 0)
      throw SystemError("read " + entry.path);
    if (!visit(entry) || !S_ISDIR(entry.status.st_mode)) continue;
    if (open_folders.size() == kDeepestFolder)
      throw Failed("folders are nested more than {} deep", kDeepestFolder);
    Descriptor inner(openat(entry.parent, entry.name.c_str(), kFolderFlags));
    if (inner.get() < 0) throw SystemError("open " + entry.path);
    open_folders.emplace_back(std::move(inner), entry.path + "/");
  }
}

}  // namespace regatta
