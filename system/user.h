#pragma once

#include <sys/types.h>

#include <string>

namespace regatta {

struct User {
  // Throws if there is none of that name.
  explicit User(const std::string& of_name);

  // Gives up root for this user, for good. Returns false if it cannot, and then errno says why.
  [[nodiscard]] bool Become() const;

  std::string name;
  uid_t id = 0;
  gid_t group = 0;
  std::string home;
};

}  // namespace regatta
