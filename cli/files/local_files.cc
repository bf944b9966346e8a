#include "cli/files/local_files.h"

#include <fmt/format.h>

#include "base/origin.h"
#include "cli/terminal/terminal.h"
#include "core/metrics/quantity.h"
#include "spec/benchmark_text.h"
#include "spec/upload_files.h"

namespace regatta {

void SettleLocalFiles(Client& client, v1::JobSpec& spec, const std::filesystem::path& base, bool send) {
  std::vector<Parcel> parcels;
  for (v1::Benchmark& benchmark : *spec.mutable_benchmarks()) {
    if (auto parcel = At(benchmark.origin(), [&] { return Parcel::For(benchmark, base); }))
      parcels.push_back(std::move(*parcel));
  }
  ResolvePaths(spec, client.ListWorkloads(""), base);
  if (send && !parcels.empty()) client.PlanJob(spec);  // Throws for a bad job, before a long upload.
  const auto size = [](std::size_t bytes) { return FormatQuantity(static_cast<double>(bytes), "bytes"); };
  for (const Parcel& parcel : parcels) {
    const std::string files =
        fmt::format("{} of {}", Count(parcel.manifest().files_size(), "file"), size(parcel.bytes()));
    const std::size_t sent = send ? client.Upload(parcel) : 0;
    Say(send ? fmt::format("Uploaded {}; {} was new to the server.", files, sent > 0 ? size(sent) : "nothing")
             : fmt::format("This would upload {}.", files));
  }
}

}  // namespace regatta
