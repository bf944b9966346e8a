#include "cli/client/client.h"
#include "cli/commands/support/command.h"
#include "cli/commands/support/job_filter.h"
#include "cli/commands/support/links.h"
#include "cli/terminal/terminal.h"
#include "core/plan/stopping.h"
#include "core/types/annotations.h"
#include "core/types/page_paths.h"
#include "present/sheets/check_report.h"

namespace regatta {
namespace {

struct CheckFlags {
  std::vector<std::string> against;
  std::string allowed_loss = "3%";
  std::string metric;
  std::string format = "table";
  std::string file;
  GateRules rules;
};

std::string RenderCheck(const CheckReport& report, const std::string& format, const Screen& screen) {
  if (format == "table") return report.ToTable(screen);
  return format == "junit" ? report.ToJunit() : report.ToMarkdownComment();
}

int CheckJob(const JobArgument& job, const CheckFlags& options, const Globals& globals) {
  const bool to_file = !options.file.empty() && options.file != "-";
  if (globals.json && !to_file && options.format != "table")
    throw Invalid("--json and --format {} both want standard output; give the report a file with -o",
                  options.format);
  CheckReport report{.rules = options.rules};
  *report.request.mutable_against() = ParseTags(options.against);
  report.request.set_allowed_loss(ParseShare("--fail-if-slower", options.allowed_loss));
  report.request.set_metric(options.metric);
  Client client = globals.Connect();
  report.request.set_job_id(job(client).value);
  report.points = client.CheckJob(report.request);
  report.url = LinkTo(client, JobPage(report.request.job_id()));

  if (to_file) WriteOutput(options.file, RenderCheck(report, options.format, {}));
  Print(globals.json ? report.ToJson()
                     : RenderCheck(report, to_file ? "table" : options.format, StandardOutput()));
  // Standard output is then most likely read by a program.
  if (globals.json || (!to_file && options.format != "table")) PrintMessage(report.Conclusion());
  return report.ExitStatus();
}

Action DeclareCheck(CLI::App& command) {
  command.description(
      "Judge a job against a baseline's history. Exits with 1 if it is slower, and 2 without a baseline");
  command.footer(R"(Examples:
  regatta check last --against branch=main --fail-if-slower 3%
  regatta check 17 --against branch=main --format markdown -o comment.md
  regatta check 17 --against release=2.1 --metric peak_memory --allow-no-baseline)");
  const auto job = AddJobArgument(command);
  const auto options = std::make_shared<CheckFlags>();
  AddTagsOption(command, "--against", options->against, "A tag of the baseline's jobs");
  command.get_option("--against")->required();
  command.add_option("--fail-if-slower", options->allowed_loss, "The loss that is allowed at each point")
      ->type_name("SHARE")
      ->capture_default_str();
  AddFilterOption(command, "--metric", options->metric, "METRIC",
                  "What to judge (default: speed, and a command's own metrics)");
  command.add_flag("--allow-no-baseline", options->rules.allow_no_baseline,
                   "Let a point without a baseline pass");
  command.add_flag("--require-verdict", options->rules.require_verdict,
                   "Also fail a point that is too noisy to judge");
  command.add_option("--format", options->format, "The report's format")
      ->transform(CLI::IsMember({"table", "markdown", "md", "junit"}, CLI::ignore_case))
      ->capture_default_str();
  command.add_option("-o,--output", options->file, "Write the report there, and print the table")
      ->type_name("FILE");
  return [job, options](const Globals& globals) { return CheckJob(job, *options, globals); };
}

const Registration<Command> kCheckCommand({.name = "check",
                                           .order = {CommandGroup::kWatching, 5},
                                           .declare = DeclareCheck});

}  // namespace
}  // namespace regatta
