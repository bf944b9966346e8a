#pragma once

#include <sys/types.h>

namespace regatta {

// An ordinary user for root to run PostgreSQL as, since it refuses to run as root.
struct Account {
  uid_t user = 0;
  gid_t group = 0;
  // Whether the programs or the data lie in a folder that is closed to this user, as root's home often is.
  bool needs_path_access = false;
};

// Call between fork and exec. On Linux, `needs_path_access` keeps one capability across exec; other systems
// have no such thing. Returns false, with errno set, on failure.
bool SwitchUser(const Account& account);

}  // namespace regatta
