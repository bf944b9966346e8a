#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "system/descriptor.h"

namespace regatta {

struct Invocation {
  std::vector<std::string> argv;
  std::map<std::string, std::string>
      variables;  // Over the agent's own, of which none that starts REGATTA_ is passed on.
  std::filesystem::path folder = "/";
  int host_lock = -1;  // The keeper holds this descriptor, if there is one, until it exits.
  std::string
      user;  // Empty for the agent's. Another gets none of the agent's variables but PATH and the like.
  std::vector<std::string> finally;  // A command to run once the program is gone.
};

// A program that runs under regatta-keeper. keeper/main.cc says what passes over the lifeline.
struct SupervisedProcess {
  pid_t keeper = 0;   // The caller must reap it.
  Descriptor output;  // The program's standard output and error.
  Descriptor control;
};

SupervisedProcess StartSupervised(Invocation invocation);

}  // namespace regatta
