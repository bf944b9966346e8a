#pragma once

#include <string>

namespace regatta {

// Where people reach the server's pages.
struct WebAddress {
  std::string url;         // Without a slash at the end.
  bool is_shared = false;  // Whether browsers on other machines can open it without a warning.
};

}  // namespace regatta
