#include "base/error.h"
#include "cli/commands/support/command.h"
#include "cli/commands/support/follow.h"
#include "cli/commands/support/renting.h"
#include "spec/annotation_options.h"
#include "spec/rent_options.h"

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
  const auto max_cost = std::make_shared<std::optional<std::string>>();
  command.add_option("--max-cost", *max_cost, "Another budget, for a job that rents")->type_name("USD");

  return [job, detach, fail_if_skipped, annotations, yes, max_cost](const Globals& globals) {
    Client client = globals.Connect();
    const v1::Job earlier = client.GetJob(job(client)).job();
    v1::JobSpec spec = earlier.spec();
    spec.clear_annotations();
    *spec.mutable_annotations()->mutable_tags() = earlier.annotations().tags();
    annotations->Apply(spec);
    if (*max_cost) {
      if (!spec.has_rent())
        throw Invalid("--max-cost is for a job that rents, and job {} did not", earlier.id());
      spec.mutable_rent()->set_max_cost(ParseUsd("--max-cost", **max_cost));
    }
    AgreeToRent(client, spec, *yes);
    return SubmitJob(client, spec, globals, *detach, *fail_if_skipped);
  };
}

const Registration<Command> kRerunCommand({.name = "rerun",
                                           .order = {CommandGroup::kJobs, 70},
                                           .declare = DeclareRerun});

}  // namespace
}  // namespace regatta
