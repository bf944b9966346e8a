#include "cli/client/client.h"
#include "cli/commands/support/command.h"
#include "cli/commands/support/job_filter.h"
#include "cli/terminal/terminal.h"
#include "core/types/annotations.h"
#include "present/json/json.h"
#include "present/text/job_view.h"
#include "present/text/table.h"
#include "present/text/units.h"
#include "spec/benchmark_text.h"
#include "spec/past_time.h"

namespace regatta {
namespace {

struct JobsFlags {
  v1::ListJobsRequest request;
  int limit = 0;
  std::vector<std::string> tags;
  std::string since;
  std::string until;
};

std::string RenderJobs(const std::vector<v1::Job>& jobs) {
  constexpr int kWidestDescription = 100;
  constexpr int kWidestAnnotation = 60;
  Table table;
  for (const v1::Job& job : jobs) {
    table.StartRow();
    table.SetNumber("job", std::to_string(job.id()));
    table.Set("name", {job.annotations().name()});
    table.Set("submitted", {FormatTime(job.submitted_at())});
    table.Set("by", {job.submitted_by() == "owner" ? "" : job.submitted_by()});
    table.Set("runs", {FormatCounts(job.counts()), ToneOf(JobState(job))});
    table.Set("tags",
              {Shorten(Printable(FormatTags(job.annotations().tags())), kWidestAnnotation), Tone::kFaint});
    table.Set("what", {Shorten(Printable(DescribeSpec(job.spec())), kWidestDescription)});
    const std::string& note = job.annotations().note();
    table.Set("note", {Shorten(Printable(note.substr(0, note.find('\n'))), kWidestAnnotation)});
  }
  return table.Render(StandardOutput());
}

int PrintJobs(const JobsFlags& options, const Globals& globals) {
  v1::ListJobsRequest request = options.request;
  request.set_limit(options.limit);
  v1::JobFilter& filter = *request.mutable_filter();
  *filter.mutable_tags() = ParseTags(options.tags);
  if (!options.since.empty()) *filter.mutable_since() = ParsePastTime(options.since);
  if (!options.until.empty()) *filter.mutable_until() = ParseEndTime(options.until);

  const std::vector<v1::Job> jobs = globals.Connect().ListJobs(request);
  if (jobs.empty()) {
    PrintMessage(filter.ByteSizeLong() > 0 ? "No job matches."
                                           : "There are no jobs yet. Try `regatta run --suite quick`.");
  }
  Print(globals.json ? JobsJson(jobs) : RenderJobs(jobs));
  return 0;
}

Action DeclareJobs(CLI::App& command) {
  command.description("List jobs, the newest first");
  command.footer(R"(Examples:
  regatta jobs
  regatta jobs --tag branch=main --workload gemm --since 7d
  regatta jobs --state failed --machine laptop --by ada
  regatta jobs --search 'new driver' --limit 100 --json)");
  const auto options = std::make_shared<JobsFlags>();
  v1::JobFilter& filter = *options->request.mutable_filter();
  command.add_option("--limit", options->limit, "How many to list (default: 20)")->type_name("N");
  AddTagsOption(command, "--tag", options->tags, "Only those with this tag");
  AddFilterOption(command, "--workload", *filter.mutable_workload(), "NAME",
                  "Only those with a run of this workload");
  AddFilterOption(command, "--machine", *filter.mutable_machine(), "NAME",
                  "Only those with a run on this machine");
  AddFilterOption(command, "--by", *filter.mutable_submitted_by(), "NAME",
                  "Only those that this person submitted");
  AddFilterOption(command, "--state", *filter.mutable_state(), "STATE",
                  "Only those that are queued, running, succeeded, failed, cancelled or skipped");
  AddFilterOption(command, "--since", options->since, "TIME",
                  "Only those submitted since then, as in 7d or 2026-03-01");
  AddFilterOption(command, "--until", options->until, "TIME", "Only those submitted before then");
  AddFilterOption(command, "--search", *filter.mutable_search(), "TEXT",
                  "Only those with words that start like these, in their name, note, tags or arguments");
  return [options](const Globals& globals) { return PrintJobs(*options, globals); };
}

const Registration<Command> kJobsCommand({.name = "jobs",
                                          .order = {CommandGroup::kJobs, 30},
                                          .declare = DeclareJobs});

}  // namespace
}  // namespace regatta
