#include "cli/client/client.h"
#include "cli/commands/support/command.h"
#include "cli/terminal/terminal.h"
#include "core/types/annotations.h"
#include "present/json/json.h"
#include "present/text/job_view.h"
#include "spec/annotation_options.h"

namespace regatta {
namespace {

Action DeclareTag(CLI::App& command) {
  command.description("Change a job's tags, name or note");
  command.footer(R"(Examples:
  regatta tag 17 driver=550 reviewed=yes
  regatta tag last --job-name before-upgrade --note 'The fans were cleaned first'
  regatta tag before-upgrade reviewed=                 an empty value removes it)");
  const auto job = AddJobArgument(command);
  const auto options = std::make_shared<AnnotationOptions>();
  const auto pairs = std::make_shared<std::vector<std::string>>();
  command.add_option("TAG", *pairs, "KEY=VALUE to set one, or KEY= to remove it")->type_name("");
  options->Declare(command);

  return [job, options, pairs](const Globals& globals) {
    pairs->insert(pairs->end(), options->tags.begin(), options->tags.end());
    v1::AnnotateJobRequest request;
    *request.mutable_tags() = ParseTags(*pairs, /*may_be_empty=*/true);
    if (const std::optional<std::string>& name = options->name) request.set_name(*name);
    if (const std::optional<std::string>& note = options->note) request.set_note(*note);
    if (request.ByteSizeLong() == 0) throw Invalid("give a KEY=VALUE, a --job-name or a --note");
    Client client = globals.Connect();
    request.set_job_id(job(client).value);
    const v1::Job changed = client.AnnotateJob(request);
    Print(globals.json ? JobSummaryJson(changed) : RenderJobHeading(changed, StandardOutput()));
    return 0;
  };
}

const Registration<Command> kTagCommand({.name = "tag",
                                         .order = {CommandGroup::kJobs, 35},
                                         .declare = DeclareTag});

}  // namespace
}  // namespace regatta
