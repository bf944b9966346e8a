#pragma once

#include <span>
#include <string>

#include "core/formats/text/text_file.h"
#include "regatta/v1/archive.pb.h"

namespace regatta {

// Throws if the file cannot be read, or is larger than an import may be.
TextFile ReadTextFile(const std::string& name);

// Each field may be empty.
struct ImportOptions {
  std::string format;
  std::string machine;
  std::string workload;
};

// The runs of all the files, marked as imported and with their repeats numbered. Throws on the first fault,
// with its file and, where the format has them, its line.
v1::Archive ReadResults(std::span<const std::string> files, const ImportOptions& options);

}  // namespace regatta
