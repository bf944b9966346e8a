#include "cli/commands/support/command.h"
#include "cli/commands/support/follow.h"
#include "cli/commands/support/renting.h"
#include "spec/annotation_options.h"

namespace regatta {
namespace {

Action DeclareRerun(CLI::App& command) {
  command.description("Submit a job again, with its tags, to the agents that match now");
  command.footer("Examples:\n  regatta rerun 17\n  regatta rerun 17 --detach");
  const auto job = AddJobArgument(command);
  const auto detach = std::make_shared<bool>(false);
  command.add_flag("--detach", *detach, "Print the new job's number, and do not wait");

  const auto fail_if_skipped = std::make_shared<bool>(false);
  AddFailIfSkippedFlag(command, *fail_if_skipped);
  const auto annotations = std::make_shared<AnnotationOptions>();
  annotations->Declare(command);
  const auto yes = std::make_shared<bool>(false);
  AddYesFlag(command, *yes);

  return [job, detach, fail_if_skipped, annotations, yes](const Globals& globals) {
    Client client = globals.Connect();
    const v1::Job earlier = client.GetJob(job(client)).job();
    v1::JobSpec spec = earlier.spec();
    spec.clear_annotations();
    *spec.mutable_annotations()->mutable_tags() = earlier.annotations().tags();
    annotations->Apply(spec);
    AgreeToRent(client, spec, *yes);
    return SubmitJob(client, spec, globals, *detach, *fail_if_skipped);
  };
}

const Registration<Command> kRerunCommand({.name = "rerun",
                                           .order = {CommandGroup::kJobs, 70},
                                           .declare = DeclareRerun});

}  // namespace
}  // namespace regatta
