#include <fmt/ranges.h>

#include "base/durations.h"
#include "cli/client/client.h"
#include "cli/commands/support/command.h"
#include "cli/commands/support/job_filter.h"
#include "cli/terminal/terminal.h"
#include "core/metrics/quantity.h"
#include "present/json/json.h"
#include "spec/past_time.h"

namespace regatta {
namespace {

struct PruneFlags {
  std::string older_than;
  std::string raw_older_than;
  bool uploads = false;
  bool dry_run = false;
};

// "3, 5 to 9, 12", for ids in order.
std::string FormatIdRanges(const std::vector<std::int64_t>& ids) {
  constexpr std::size_t kMostRanges = 20;
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < ids.size(); first = ++last) {
    if (ranges.size() == kMostRanges) return fmt::format("{}, … {}", fmt::join(ranges, ", "), ids.back());
    while (last + 1 < ids.size() && ids[last + 1] == ids[last] + 1) ++last;
    ranges.push_back(first == last ? std::to_string(ids[first])
                                   : fmt::format("{} to {}", ids[first], ids[last]));
  }
  return fmt::to_string(fmt::join(ranges, ", "));
}

std::string RenderPrune(const PruneSummary& summary) {
  std::string text;
  const char* verb = summary.dry_run ? "Would delete" : "Deleted";
  if (summary.jobs > 0)
    text += fmt::format("{} {} with {}: {}.\n", verb, Count(summary.jobs, "job"), Count(summary.runs, "run"),
                        FormatIdRanges(summary.job_ids));
  if (summary.raw_data_jobs > 0)
    text += fmt::format("{} the steps, logs, telemetry and kept files of {}.\n", verb,
                        Count(summary.raw_data_jobs, "job"));
  if (summary.upload_bytes > 0)
    text += fmt::format("{} {} of unused uploads.\n", verb,
                        FormatQuantity(static_cast<double>(summary.upload_bytes), "bytes"));
  if (text.empty()) text = "There is nothing to delete.\n";
  const std::map<std::string, std::string> reasons = {{"baseline", "as part of a baseline"},
                                                      {"finding", "for an open finding"},
                                                      {"unfinished", "as unfinished"}};
  for (const auto& [reason, count] : summary.kept)
    text += fmt::format("Kept {} {}.\n", Count(count, "old job"),
                        reasons.contains(reason) ? reasons.at(reason) : reason);
  return text;
}

int Prune(const PruneFlags& options, const Globals& globals) {
  if (options.older_than.empty() && options.raw_older_than.empty() && !options.uploads)
    throw Invalid("say what may go, with --older-than, --raw-older-than or --uploads");
  v1::PlanPruneRequest request;
  if (!options.older_than.empty()) *request.mutable_older_than() = ToProto(ParseAge(options.older_than));
  if (!options.raw_older_than.empty())
    *request.mutable_raw_older_than() = ToProto(ParseAge(options.raw_older_than));
  Client client = globals.Connect();
  const v1::PlanPruneResponse plan = client.PlanPrune(request);
  PruneSummary summary{.dry_run = options.dry_run,
                       .job_ids = {plan.job_ids().begin(), plan.job_ids().end()},
                       .jobs = plan.job_ids_size(),
                       .runs = plan.runs(),
                       .raw_data_jobs = plan.raw_job_ids_size(),
                       .upload_bytes = plan.upload_bytes(),
                       .kept = {plan.kept().begin(), plan.kept().end()}};
  if (!options.dry_run) {
    const v1::PruneJobsResponse whole = client.PruneJobs(plan.job_ids(), /*raw_only=*/false);
    summary.jobs = whole.jobs();
    summary.runs = whole.runs();
    summary.raw_data_jobs = client.PruneJobs(plan.raw_job_ids(), /*raw_only=*/true).jobs();
    summary.upload_bytes = client.PruneUploads();
  }
  Print(globals.json ? PruneJson(summary) : RenderPrune(summary));
  return 0;
}

Action DeclarePrune(CLI::App& command) {
  command.description(
      "Delete old jobs or their raw data, and unused uploads. Baselines and open findings stay");
  command.footer(R"(Examples:
  regatta prune --older-than 365d --dry-run
  regatta prune --older-than 365d --raw-older-than 30d
  regatta prune --uploads)");
  const auto options = std::make_shared<PruneFlags>();
  AddFilterOption(command, "--older-than", options->older_than, "AGE",
                  "Delete the jobs that were submitted longer ago, as in 90d");
  AddFilterOption(command, "--raw-older-than", options->raw_older_than, "AGE",
                  "Delete their steps, logs, telemetry and kept files, and keep their results");
  command.add_flag("--uploads", options->uploads,
                   "Delete the uploads that nothing uses, which every prune does");
  command.add_flag("--dry-run", options->dry_run, "Only say what would go");
  return [options](const Globals& globals) { return Prune(*options, globals); };
}

const Registration<Command> kPruneCommand({.name = "prune",
                                           .order = {CommandGroup::kHousekeeping, 20},
                                           .declare = DeclarePrune});

}  // namespace
}  // namespace regatta
