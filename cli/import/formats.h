#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/import/text_file.h"
#include "regatta/v1/archive.pb.h"

namespace regatta {

// Each field may be empty.
struct ImportOptions {
  std::string format;
  std::string machine;
  std::string workload;
};

std::vector<std::string> FormatNames();

// The runs of all the files, marked as imported and with their repeats numbered. Throws on the first fault,
// with its file and, where the format has them, its line.
v1::Archive ReadResults(std::span<const std::string> files, const ImportOptions& options);

// For the files of this folder, each of which reads one format.

// Adds a run that succeeded.
v1::Run& AddRun(v1::Archive& archive, const std::string& machine, const std::string& workload);

void ReadResultSheet(const TextFile& file, v1::Archive& archive);
void ReadMlperfTraining(const TextFile& file, v1::Archive& archive);
void ReadMlperfInference(const TextFile& file, v1::Archive& archive);
void ReadGoogleBenchmark(const TextFile& file, v1::Archive& archive);
void ReadHyperfine(const TextFile& file, v1::Archive& archive);

}  // namespace regatta
