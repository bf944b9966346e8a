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
  // Added to the agent's own, except those that start with REGATTA_.
  std::map<std::string, std::string> variables;
  // A user's variables and secrets, which take effect only after the change of user.
  std::map<std::string, std::string> deferred;
  // All of the agent's secrets, by name. They are masked in the output, and never inherited.
  std::map<std::string, std::string> secrets;
  std::filesystem::path folder = "/";
  int host_lock = -1;  // The keeper holds this descriptor, if there is one, until it exits.
  // Empty for the agent's own user. Any other inherits only PATH and a few more variables.
  std::string user;
  // Whether the program takes --user=NAME first, and becomes that user itself. The user then need not be able
  // to read Regatta's own programs and libraries. Such a program also applies the deferred variables.
  bool takes_user_option = false;
  std::vector<std::string> finally;  // A command to run once the program is gone.
};

// A program that runs under regatta-keeper. keeper/main.cc describes what is sent over the control socket.
struct SupervisedProcess {
  pid_t keeper = 0;   // The caller must reap it.
  Descriptor output;  // The program's standard output and error.
  Descriptor control;
};

SupervisedProcess StartSupervised(Invocation invocation);

}  // namespace regatta
