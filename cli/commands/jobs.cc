#include "cli/client/client.h"
#include "cli/commands/support/command.h"
#include "cli/terminal/terminal.h"
#include "present/json/json.h"
#include "present/text/job_view.h"
#include "present/text/table.h"
#include "present/text/units.h"
#include "spec/benchmark_text.h"

namespace regatta {
namespace {

std::string RenderJobs(const std::vector<v1::Job>& jobs) {
  constexpr int kWidestDescription = 100;
  Table table;
  for (const v1::Job& job : jobs) {
    table.StartRow();
    table.SetNumber("job", std::to_string(job.id()));
    table.Set("submitted", {FormatTime(job.submitted_at())});
    table.Set("by", {job.submitted_by() == "owner" ? "" : job.submitted_by()});
    table.Set("runs", {FormatCounts(job.counts()), ToneOf(JobState(job))});
    table.Set("what", {Shorten(Printable(DescribeSpec(job.spec())), kWidestDescription)});
  }
  return table.Render(StandardOutput());
}

Action DeclareJobs(CLI::App& command) {
  command.description("List jobs, the newest first");
  command.footer("Examples:\n  regatta jobs\n  regatta jobs --limit 100 --json");
  const auto limit = std::make_shared<int>(0);
  command.add_option("--limit", *limit, "How many to list (default: 20)")->type_name("N");

  return [limit](const Globals& globals) {
    const std::vector<v1::Job> jobs = globals.Connect().ListJobs(*limit);
    if (jobs.empty()) PrintMessage("There are no jobs yet. Try `regatta run --suite quick`.");
    Print(globals.json ? JobsJson(jobs) : RenderJobs(jobs));
    return 0;
  };
}

const Registration<Command> kJobsCommand({.name = "jobs",
                                          .order = {CommandGroup::kJobs, 30},
                                          .declare = DeclareJobs});

}  // namespace
}  // namespace regatta
