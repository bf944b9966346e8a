#include "cli/commands/support/renting.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <unistd.h>

#include <iostream>

#include "base/error.h"
#include "cli/terminal/terminal.h"
#include "present/text/rental_view.h"

namespace regatta {

void AddYesFlag(CLI::App& command, bool& yes) {
  command.add_flag("-y,--yes", yes, "Rent without being asked first");
}

void AgreeToRent(Client& client, const v1::JobSpec& spec, bool yes, std::string_view question) {
  if (!spec.has_rent()) return;
  // An older server refuses this call. It would otherwise ignore `rent`, and run the job on its own agents.
  const v1::PlanRentalsResponse plan = client.PlanRentals(spec);
  if (!client.GetCaller().may_rent())
    throw Forbidden("renting needs a token that was made with --allow-rent");
  if (!spec.selector().empty()) client.PlanJob(spec);
  fmt::print(stderr, "{}", RenderRentalPlan(plan, StandardError()));
  if (yes) return;
  if (isatty(STDIN_FILENO) == 0)
    throw Invalid("nothing was rented, since there is no terminal to ask on; add --yes");
  fmt::print(stderr, "{} [y/N] ", question);
  std::string answer;
  std::getline(std::cin, answer);
  if (bool agreed = false; !absl::SimpleAtob(absl::StripAsciiWhitespace(answer), &agreed) || !agreed)
    throw Failed("nothing was rented");
}

}  // namespace regatta
