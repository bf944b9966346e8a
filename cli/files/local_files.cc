#include "cli/files/local_files.h"

#include <fmt/format.h>

#include "base/origin.h"
#include "cli/terminal/terminal.h"
#include "core/metrics/quantity.h"
#include "spec/benchmark_text.h"
#include "spec/git_tags.h"
#include "spec/upload_files.h"

namespace regatta {

void ResolveLocalFiles(Client& client, v1::JobSpec& spec, const std::filesystem::path& base, bool send) {
  std::vector<UploadFiles> uploads;
  for (v1::Benchmark& benchmark : *spec.mutable_benchmarks()) {
    auto upload_files = At(benchmark.origin(), [&] { return UploadFiles::For(benchmark, base); });
    if (!upload_files) continue;
    if (const std::string& folder = benchmark.upload().folder(); !folder.empty())
      AddGitTags(base / folder, upload_files->manifest(), spec);
    uploads.push_back(std::move(*upload_files));
  }
  ResolvePaths(spec, client.ListWorkloads(""), base);
  if (send && !uploads.empty()) client.PlanJob(spec);  // Throws for a bad job, before a long upload.
  const auto size = [](std::size_t bytes) { return FormatQuantity(static_cast<double>(bytes), "bytes"); };
  for (const UploadFiles& upload_files : uploads) {
    const std::string files = fmt::format("{} of {}", Count(upload_files.manifest().files_size(), "file"),
                                          size(upload_files.bytes()));
    const std::size_t sent = send ? client.Upload(upload_files) : 0;
    PrintMessage(
        send ? fmt::format("Uploaded {}; {} was new to the server.", files, sent > 0 ? size(sent) : "nothing")
             : fmt::format("This would upload {}.", files));
  }
}

}  // namespace regatta
