#include "agent/process/host_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>

#include "base/digest.h"
#include "system/files.h"

namespace regatta {
namespace {

// A lock on a folder that has been removed, as by a cleaner of old files, holds nobody back. So a turn is
// also marked by a read lock on one byte of the parent folder. Read locks never conflict, but another can ask
// for them.
struct flock MarkerByte(const std::filesystem::path& folder, bool shared, short type) {
  const std::string digest = Sha256(folder.filename().string());
  struct flock byte{};
  byte.l_type = type;
  byte.l_whence = SEEK_SET;
  byte.l_start = (2 * std::stol(digest.substr(0, 7), nullptr, 16)) + (shared ? 1 : 0);
  byte.l_len = 1;
  return byte;
}

bool IsMarked(const Descriptor& parent, const std::filesystem::path& folder, bool shared) {
  struct flock byte = MarkerByte(folder, shared, F_WRLCK);
  return fcntl(parent.get(), F_OFD_GETLK, &byte) == 0 && byte.l_type != F_UNLCK;
}

}  // namespace

std::optional<HostLock::Turn> HostLock::TryAcquire() const {
  // A folder, because Linux keeps users from opening each other's files in /tmp with O_CREAT.
  if (mkdir(folder.c_str(), 0755) == 0) chmod(folder.c_str(), 0755);  // Whatever the umask.
  Descriptor lock = Open(folder, O_RDONLY | O_DIRECTORY);
  if (flock(lock.get(), (shared ? LOCK_SH : LOCK_EX) | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) throw SystemError("lock " + folder.string());
    return std::nullopt;
  }
  Descriptor parent(open((folder / "..").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (IsMarked(parent, folder, /*shared=*/false) || (!shared && IsMarked(parent, folder, /*shared=*/true)))
    return std::nullopt;
  struct flock byte = MarkerByte(folder, shared, F_RDLCK);
  fcntl(parent.get(), F_OFD_SETLK, &byte);
  return Turn{std::move(lock), std::move(parent)};
}

}  // namespace regatta
