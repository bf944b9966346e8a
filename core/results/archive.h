#pragma once

#include <string>

#include "regatta/v1/archive.pb.h"

namespace regatta {

inline constexpr int kArchiveVersion = 1;

// Throws, naming the run, unless every run of the archive can be stored.
void CheckArchive(const v1::Archive& archive);

// What the runs found, as text that does not depend on their order, their ids or the file that held them. Two
// archives with the same text are one import.
std::string ContentKey(const v1::Archive& archive);

}  // namespace regatta
