#include <unistd.h>

#include "cli/stack/privileges.h"

namespace regatta {

bool SwitchUser(const Account& account) {
  return setgroups(1, &account.group) == 0 && setgid(account.group) == 0 && setuid(account.user) == 0;
}

}  // namespace regatta
