#include "cli/files/import_files.h"

#include <array>
#include <map>

#include "base/error.h"
#include "base/origin.h"
#include "core/formats/common/format.h"
#include "core/results/archive.h"
#include "core/types/limits.h"
#include "core/types/params.h"
#include "system/files.h"

namespace regatta {
namespace {

void NumberRepeats(v1::Archive& archive) {
  std::map<std::array<std::string, 4>, int> repeats;
  for (v1::Archive::Entry& entry : *archive.mutable_runs()) {
    v1::Run& run = *entry.mutable_run();
    const int repeat = ++repeats[{run.machine(), run.task().device(), run.task().workload(),
                                  FormatParams(run.task().params())}];
    if (run.repeat() == 0) run.set_repeat(repeat);
  }
}

}  // namespace

TextFile ReadTextFile(const std::string& name) {
  const std::optional<std::string> bytes = ReadFile(name, limits::kImportBytes + 1);
  if (!bytes) throw Invalid("{}", SystemError("read " + name).what());
  if (bytes->size() > limits::kImportBytes)
    throw Invalid("{} has more than the {} MiB that an import may", name, limits::kImportBytes >> 20);
  return MakeTextFile(name, *bytes);
}

v1::Archive ReadResults(std::span<const std::string> files, const ImportOptions& options) {
  v1::Archive all;
  for (const std::string& name : files) {
    const TextFile file = ReadTextFile(name);
    const Format& format = ChooseImportFormat(file, options.format);
    v1::Archive archive;
    format.read(file, archive);
    if (archive.has_job() && files.size() > 1) throw Invalid("{} is a whole job; import it by itself", name);
    for (v1::Archive::Entry& entry : *archive.mutable_runs()) {
      v1::Run& run = *entry.mutable_run();
      if (run.imported_from().empty()) run.set_imported_from(format.name);
      if (!options.machine.empty()) run.set_machine(options.machine);
      if (!options.workload.empty()) run.mutable_task()->set_workload(options.workload);
    }
    At(name, [&] { CheckArchive(archive); });
    all.MergeFrom(archive);
  }
  NumberRepeats(all);
  return all;
}

}  // namespace regatta
