#include "system/user.h"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/prctl.h>
#endif

#include "base/error.h"

namespace regatta {

User::User(const std::string& of_name) : name(of_name) {
  const passwd* entry = getpwnam(of_name.c_str());
  if (entry == nullptr) throw Invalid("there is no user '{}'", of_name);
  id = entry->pw_uid;
  group = entry->pw_gid;
  home = entry->pw_dir;
}

bool User::Become() const {
#ifdef __linux__
  // A change of user clears the signal that a process gets when its parent dies.
  int at_parents_death = 0;
  prctl(PR_GET_PDEATHSIG, &at_parents_death);
#endif
  if (initgroups(name.c_str(), group) != 0 || setgid(group) != 0 || setuid(id) != 0) return false;
#ifdef __linux__
  prctl(PR_SET_PDEATHSIG, at_parents_death);
#endif
  return true;
}

}  // namespace regatta
