#include "cli/commands/support/command.h"
#include "cli/commands/support/follow.h"
#include "cli/terminal/terminal.h"
#include "core/rentals/lifecycle.h"
#include "core/types/limits.h"
#include "present/json/rental_json.h"
#include "present/text/rental_view.h"

namespace regatta {
namespace {

struct RentalsFlags {
  int limit = 20;
  std::int64_t id = 0;
};

int ListRentedMachines(Client& client, int limit, const Globals& globals) {
  const std::vector<v1::Rental> rentals = client.ListRentals(limit);
  const std::vector<v1::Provider> providers = client.ListProviders();
  if (rentals.empty()) PrintMessage(limit == 0 ? "No machine is rented now." : "Nothing has been rented.");
  Print(globals.json ? RentalsJson(rentals, providers)
                     : RenderRentals(rentals, /*within_job=*/false, StandardOutput()) +
                           (rentals.empty() ? "" : "\n") + RenderProviders(providers, StandardOutput()));
  return 0;
}

// Returns whether its provider has said that it has ended.
bool EndRentedMachine(Client& client, std::int64_t id) {
  client.EndRental(id);
  const std::vector<v1::Provider> providers = client.ListProviders();
  const auto provider = std::ranges::find(providers, client.GetRental(id).provider(), &v1::Provider::name);
  const bool is_paused = provider != providers.end() && provider->paused();
  const auto deadline = std::chrono::steady_clock::now() + kTimeToConfirmEnd;
  bool ended = false;
  Poll([&] {
    ended = HasEnded(client.GetRental(id));
    return ended || is_paused || std::chrono::steady_clock::now() > deadline;
  });
  if (!ended) {
    PrintMessage(is_paused
                     ? fmt::format("It is ended only after `regatta provider resume {}`.", provider->name())
                     : "The server goes on trying to end it.");
  }
  return ended;
}

Action DeclareRentals(CLI::App& command) {
  command.description("List rented machines and their spend, or end one");
  command.footer("Examples:\n  regatta rentals\n  regatta rentals show 7\n  regatta rentals end 7");
  command.require_subcommand(0, 1);
  const auto options = std::make_shared<RentalsFlags>();
  command.add_option("--limit", options->limit, "How many of the newest, besides all that have not ended")
      ->type_name("N")
      ->check(CLI::Range(0, limits::kRentalsListed).description(""))
      ->capture_default_str();
  command.add_subcommand("list", "The same as giving no subcommand")->fallthrough();
  CLI::App* show = command.add_subcommand("show", "Show one, with the log of its set-up");
  CLI::App* end =
      command.add_subcommand("end", "End one now, and cancel the runs that it has left. Its results stay");
  for (CLI::App* verb : {show, end}) {
    verb->add_option("ID", options->id, "As `rentals` lists it")
        ->type_name("")
        ->required()
        ->check(CLI::Range(std::int64_t{1}, INT64_MAX).description(""));
  }
  return [options, end](const Globals& globals) {
    Client client = globals.Connect();
    if (options->id == 0) return ListRentedMachines(client, options->limit, globals);
    const bool is_done = !end->parsed() || EndRentedMachine(client, options->id);
    v1::Rental rental = client.GetRental(options->id);
    if (end->parsed()) rental.clear_log();
    Print(globals.json ? Dump(RentalJson(rental)) : RenderRental(rental, StandardOutput()));
    return is_done ? 0 : 1;
  };
}

const Registration<Command> kRentalsCommand({.name = "rentals",
                                             .order = {CommandGroup::kFleet, 90},
                                             .declare = DeclareRentals});

}  // namespace
}  // namespace regatta
