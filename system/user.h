#pragma once

#include <sys/types.h>

#include <string>

namespace regatta {

struct User {
  // Throws if there is none of that name.
  explicit User(const std::string& of_name);

  std::string name;
  uid_t id = 0;
  gid_t group = 0;
  std::string home;
};

}  // namespace regatta
