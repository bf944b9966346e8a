#pragma once

#include <sys/types.h>

#include <vector>

// The processes that descend from this one, wherever they have moved: to another group, session or parent.
namespace regatta {

// Call before starting the first child.
void AdoptOrphans();

// Call in a new child, so that it dies if this process is killed outright.
void DieWithParent();

// Call about twice a second. A platform that cannot adopt orphans notes them while they still have a parent.
void WatchDescendants();

// Includes those that have exited and are not yet reaped.
std::vector<pid_t> Descendants();

}  // namespace regatta
