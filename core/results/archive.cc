#include "core/results/archive.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/origin.h"
#include "core/metrics/values.h"
#include "core/types/limits.h"
#include "core/types/params.h"
#include "core/types/run_state.h"

namespace regatta {
namespace {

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
  const v1::Portion& portion = run.result().portion();
  if (const double price = run.result().price().usd_per_hour();
      !std::isfinite(price) || price < 0 || portion.used() > portion.total() ||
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
  if (archive.runs().empty()) throw Invalid("there is no run to import");
  if (std::cmp_greater(archive.runs_size(), limits::kRunsPerJob)) {
    throw Invalid("an import may have {} runs, not {}", limits::kRunsPerJob, archive.runs_size());
  }
  for (int number = 1; const v1::Archive::Entry& entry : archive.runs()) {
    At(fmt::format("run {}", number++), [&] { CheckRun(entry.run()); });
  }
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
