#pragma once

#include <string>
#include <vector>

#include "regatta/v1/archive.pb.h"

namespace regatta {

inline constexpr int kArchiveVersion = 1;

// Throws, naming the run, unless every run of the archive can be stored.
void CheckArchive(const v1::Archive& archive);

// What the runs found, as text that does not depend on their order, their ids or the file that held them. Two
// archives with the same text are one import.
std::string ContentKey(const v1::Archive& archive);

// Whether a row of an exported table says the same as this run.
bool IsExportOf(const v1::Run& row, const v1::Run& stored);

// Archives of the same job that share out its runs in order. Each is within the size, or has only one run.
std::vector<v1::Archive> SplitArchive(v1::Archive archive, std::size_t part_bytes);

}  // namespace regatta
