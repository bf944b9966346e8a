#include "cli/files/import_files.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>

#include "base/error.h"
#include "base/origin.h"
#include "base/printable.h"
#include "core/formats/common/format.h"
#include "core/metrics/values.h"
#include "core/results/archive.h"
#include "core/types/limits.h"
#include "core/types/params.h"
#include "system/files.h"

namespace regatta {
namespace {

// Names a machine that its file does not name, so that different files are not taken for repeats of one.
// MLPerf's results lie in SYSTEM/BENCHMARK/result_N.txt.
std::string MachineFromPath(const std::string& name) {
  static const RE2 kRepeat(R"(result_\d+)");
  const std::filesystem::path file = std::filesystem::absolute(name).lexically_normal();
  if (file.stem() == "trainer_state") return file.parent_path().filename().string();
  return RE2::FullMatch(file.stem().string(), kRepeat) ? file.parent_path().parent_path().filename().string()
                                                       : file.stem().string();
}

// Files of one name in different folders must not get one machine.
std::string NameUnknownMachine(const std::string& name, std::span<const std::string> files) {
  const std::string machine = MachineFromPath(name);
  const auto folder = [](const std::string& file) { return std::filesystem::path(file).parent_path(); };
  const bool clashes = std::ranges::any_of(files, [&](const std::string& other) {
    return folder(other) != folder(name) && MachineFromPath(other) == machine &&
           std::filesystem::path(name).stem() == machine;
  });
  return Printable(clashes || machine.empty() ? name : machine);
}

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
  // Whatever `regatta export` wrote can be imported, so its files may be larger than others.
  static const RE2 kExport(R"(\A\W*regatta_(export|run)\b)", RE2::Latin1);
  std::optional<std::string> bytes = ReadFile(name, limits::kImportBytes + 1);
  const bool is_export = bytes && RE2::PartialMatch(std::string_view(*bytes).substr(0, 64), kExport);
  const std::size_t limit = is_export ? limits::kExportBytes : limits::kImportBytes;
  if (is_export && bytes->size() > limits::kImportBytes) bytes = ReadFile(name, limit + 1);
  if (!bytes) throw Invalid("{}", SystemError("read " + name).what());
  if (bytes->size() > limit)
    throw Invalid("{} has more than the {} MiB that an import may", name, limit >> 20);
  return MakeTextFile(name, *bytes);
}

v1::Archive ReadResults(std::span<const std::string> files, const ImportOptions& options) {
  v1::Archive all;
  for (const std::string& name : files) {
    const TextFile file = ReadTextFile(name);
    const Format& format = ChooseImportFormat(file, options.format);
    v1::Archive archive;
    format.read(file, {options.machine, options.workload}, archive);
    if (archive.has_job() && files.size() > 1) throw Invalid("{} is a whole job; import it by itself", name);
    for (v1::Archive::Entry& entry : *archive.mutable_runs()) {
      v1::Run& run = *entry.mutable_run();
      if (run.imported_from().empty()) run.set_imported_from(format.name);
      if (!options.machine.empty()) {
        run.set_machine(options.machine);
      } else if (run.machine() == "unknown" && files.size() > 1) {
        run.set_machine(NameUnknownMachine(name, files));
        if (run.has_result())
          AddAssumption(*run.mutable_result(),
                        "The file names no machine, so its path does. If the files are repeats on one "
                        "machine, give --machine.");
      }
      if (!options.workload.empty()) run.mutable_task()->set_workload(options.workload);
    }
    At(name, [&] { CheckArchive(archive); });
    all.MergeFrom(archive);
  }
  NumberRepeats(all);
  return all;
}

}  // namespace regatta
