#include "agent/process/host_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>

#include "system/files.h"

namespace regatta {

std::optional<Descriptor> HostLock::TryAcquire() const {
  // A folder, because Linux keeps users from opening each other's files in /tmp with O_CREAT.
  if (mkdir(folder.c_str(), 0755) == 0) chmod(folder.c_str(), 0755);  // Whatever the umask.
  Descriptor lock = Open(folder, O_RDONLY | O_DIRECTORY);
  if (flock(lock.get(), (shared ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0) return lock;
  if (errno != EWOULDBLOCK) throw SystemError("lock " + folder.string());
  return std::nullopt;
}

}  // namespace regatta
