#include <grp.h>
#include <linux/capability.h>
#include <linux/securebits.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

#include "cli/stack/privileges.h"

namespace regatta {
namespace {

// Keeps the capability to search folders and no other. Docker withholds it, and grants only the wider one.
bool KeepOnlyPathAccess() {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  if (syscall(SYS_capget, &header, sets.data()) != 0) return false;
  const int capability =
      (sets[0].permitted & CAP_TO_MASK(CAP_DAC_READ_SEARCH)) != 0 ? CAP_DAC_READ_SEARCH : CAP_DAC_OVERRIDE;
  const __u32 mask = CAP_TO_MASK(capability);
  sets = {{{.effective = mask, .permitted = mask, .inheritable = mask}, {}}};
  return syscall(SYS_capset, &header, sets.data()) == 0 &&
         prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, capability, 0, 0) == 0;
}

}  // namespace

bool SwitchUser(const Account& account) {
  // The secure bit keeps capabilities across setuid, and makes access(2), which PostgreSQL uses, honour them.
  if (account.needs_path_access && prctl(PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP) != 0) return false;
  if (setgroups(0, nullptr) != 0 || setgid(account.group) != 0 || setuid(account.user) != 0) return false;
  return !account.needs_path_access || KeepOnlyPathAccess();
}

}  // namespace regatta
