#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/formats/text/text_file.h"
#include "regatta/v1/archive.pb.h"

namespace regatta {

struct Format {
  const char* name;
  const char* sign;  // A pattern that only its files have.
  void (*read)(const TextFile&, v1::Archive&);
};

const Format& ChooseImportFormat(const TextFile& file, const std::string& name);

std::vector<std::string> FormatNames();

// For the files of this folder, each of which reads one format.

// Adds a run that succeeded.
v1::Run& AddRun(v1::Archive& archive, const std::string& machine, const std::string& workload);

void ReadResultSheet(const TextFile& file, v1::Archive& archive);
void ReadMlperfTraining(const TextFile& file, v1::Archive& archive);
void ReadMlperfInference(const TextFile& file, v1::Archive& archive);
void ReadGoogleBenchmark(const TextFile& file, v1::Archive& archive);
void ReadHyperfine(const TextFile& file, v1::Archive& archive);

}  // namespace regatta
