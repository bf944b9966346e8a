#include "system/user.h"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include "base/error.h"

namespace regatta {

User::User(const std::string& of_name) : name(of_name) {
  const passwd* entry = getpwnam(of_name.c_str());
  if (entry == nullptr) throw Invalid("there is no user '{}'", of_name);
  id = entry->pw_uid;
  group = entry->pw_gid;
  home = entry->pw_dir;
}

bool User::Become() const { return initgroups(name.c_str(), group) == 0 && setgid(group) == 0 && setuid(id) == 0; }

}  // namespace regatta
