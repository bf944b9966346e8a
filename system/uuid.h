#pragma once

#include <string>

namespace regatta {

// From the system's secure source of randomness, so it also serves as a secret.
std::string RandomUuid();

}  // namespace regatta
