#include "core/results/archive.h"

#include <absl/strings/match.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/origin.h"
#include "core/metrics/values.h"
#include "core/prices/price.h"
#include "core/results/loads.h"
#include "core/types/annotations.h"
#include "core/types/limits.h"
#include "core/types/params.h"
#include "core/types/run_state.h"

namespace regatta {
namespace {

void CheckTime(std::string_view name, const google::protobuf::Timestamp& time) {
  constexpr std::int64_t kYear3000 = 32'503'680'000;
  if (time.seconds() < 0 || time.seconds() >= kYear3000)
    throw Invalid("its {} must lie in the years 1970 to 2999", name);
}

void CheckRun(const v1::Run& run) {
  const bool succeeded = run.state() == v1::RUN_STATE_SUCCEEDED;
  if (!IsFinal(run.state())) throw Invalid("it has not ended");
  if (run.task().workload().empty() || run.imported_from().empty() || (succeeded && run.machine().empty())) {
    throw Invalid("it lacks a machine, a workload or the format that it came from");
  }
  if (succeeded == run.result().metrics().empty() || succeeded != run.reason().empty()) {
    throw Invalid("a run has either metrics, if it succeeded, or a reason");
  }
  if (run.ByteSizeLong() > 2 * limits::kResultBytes)
    throw Invalid("it has more than {} bytes", 2 * limits::kResultBytes);
  CheckMetrics(run.result());
  CheckEpochs(run.epochs());
  const v1::Portion& portion = run.result().portion();
  if (const double price = run.result().price().usd_per_hour();
      !IsPossiblePrice(price) || portion.used() > portion.total() ||
      portion.used() < (portion.prorated() ? 1 : 0)) {
    throw Invalid("its price or its portion of the machine is impossible");
  }
}

}  // namespace

void CheckArchive(const v1::Archive& archive) {
  if (archive.regatta_export() > kArchiveVersion) {
    throw Invalid("the export has version {}, newer than the {} that this Regatta reads",
                  archive.regatta_export(), kArchiveVersion);
  }
  CheckAnnotations(archive.job().annotations());
  CheckTime("submitted_at", archive.job().submitted_at());
  if (archive.runs().empty()) throw Invalid("there is no run to import");
  if (std::cmp_greater(archive.runs_size(), limits::kRunsPerJob)) {
    throw Invalid("an import may have {} runs, not {}", limits::kRunsPerJob, archive.runs_size());
  }
  for (int number = 1; const v1::Archive::Entry& entry : archive.runs()) {
    At(fmt::format("run {}", number++), [&] {
      CheckRun(entry.run());
      CheckTime("telemetry's start", entry.telemetry().started_at());
    });
  }
}

bool IsExportOf(const v1::Run& row, const v1::Run& stored) {
  if (row.machine() != (stored.machine().empty() ? "unknown" : stored.machine()) ||
      row.state() != stored.state() ||
      !absl::EqualsIgnoreCase(row.task().workload(), stored.task().workload()))
    return false;
  const auto is_in_row = [&](const auto& metric) {
    // A Markdown export has six digits, and a spreadsheet may have rounded the value too.
    const std::optional<double> value = ValueOf(row.result().metrics(), metric.first);
    return value && std::abs(*value - metric.second.value()) <= 1e-5 * std::abs(*value);
  };
  return std::ranges::any_of(SplitIntoPoints({stored}), [&](const v1::Run& point) {
    return std::ranges::all_of(point.result().metrics(), is_in_row);
  });
}

std::vector<v1::Archive> SplitArchive(v1::Archive archive, std::size_t part_bytes) {
  google::protobuf::RepeatedPtrField<v1::Archive::Entry> entries;
  entries.Swap(archive.mutable_runs());
  std::vector<v1::Archive> parts;
  std::size_t bytes = 0;
  for (v1::Archive::Entry& entry : entries) {
    if (parts.empty() || bytes + entry.ByteSizeLong() > part_bytes) {
      parts.push_back(archive);
      bytes = 0;
    }
    bytes += entry.ByteSizeLong();
    *parts.back().add_runs() = std::move(entry);
  }
  return parts;
}

std::string ContentKey(const v1::Archive& archive) {
  std::multiset<std::string> lines;
  for (const v1::Archive::Entry& entry : archive.runs()) {
    const v1::Run& run = entry.run();
    std::set<std::string> metrics;
    for (const auto& [name, metric] : run.result().metrics()) {
      metrics.insert(fmt::format("{}={:.12g} {}", name, metric.value(), metric.unit()));
    }
    lines.insert(fmt::format("{:?} {:?} {:?} {:?} {} {} {} {}", run.machine(), run.task().device(),
                             run.task().workload(), FormatParams(run.task().params()), StateName(run.state()),
                             metrics, run.result().price().usd_per_hour(), archive.job().uuid()));
  }
  return fmt::to_string(fmt::join(lines, "\n"));
}

}  // namespace regatta
