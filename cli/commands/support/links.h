#pragma once

#include <string>

#include "cli/client/client.h"

namespace regatta {

// The whole address of one of the server's pages. Empty if a browser on this machine could not open it.
std::string LinkTo(Client& client, const std::string& path);

// Prints that address to standard error, if there is one.
void PrintLink(Client& client, const std::string& path);

}  // namespace regatta
