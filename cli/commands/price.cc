#include "base/error.h"
#include "cli/client/client.h"
#include "cli/commands/support/command.h"
#include "cli/files/import_files.h"
#include "cli/terminal/terminal.h"
#include "core/formats/text/numbers.h"
#include "core/formats/text/text_file.h"
#include "core/results/price_sheet.h"
#include "present/json/json.h"
#include "present/text/table.h"

namespace regatta {
namespace {

struct PriceFlags {
  std::string subject;
  std::string amount;
  std::string plan;
  std::string date;
  std::string source;
  std::string file;
};

v1::Price TypedPrice(const PriceFlags& options) {
  v1::Price price;
  price.set_subject(options.subject);
  price.set_usd_per_hour(ParseDollars(options.amount));
  price.set_plan(options.plan);
  price.set_date(options.date);
  price.set_source(options.source);
  return price;
}

std::string RenderPrices(const std::vector<v1::Price>& prices) {
  Table table;
  for (const v1::Price& price : prices) {
    table.StartRow();
    table.Set("instance or agent", {price.subject()});
    table.Set("plan", {price.plan()});
    table.Set("from", {price.date()});
    table.SetNumber("USD/h", fmt::format("{}", price.usd_per_hour()));
    table.Set("source", {price.source(), Tone::kFaint});
  }
  return table.Render(StandardOutput());
}

Action DeclarePrice(CLI::App& command) {
  command.description("Keep the hourly prices that turn times into costs");
  command.footer(R"(Examples:
  regatta price set p4d.24xlarge 32.77 --plan on-demand
  regatta price set laptop 0.08 --date 2026-01-01 --source 'write-off and power'
  regatta price import prices.csv
  regatta price list)");
  command.require_subcommand(1);
  const auto options = std::make_shared<PriceFlags>();
  CLI::App* set = command.add_subcommand("set", "Set one price. Runs that have ended keep theirs");
  set->add_option("SUBJECT", options->subject,
                  "An agent's name, or an instance type as in the label `instance`")
      ->type_name("")
      ->required();
  set->add_option("USD", options->amount, "The price of the whole machine for an hour")
      ->type_name("")
      ->required();
  set->add_option("--plan", options->plan, "on-demand (the default), reserved or spot")->type_name("PLAN");
  set->add_option("--date", options->date, "From when it holds (default: today)")->type_name("DATE");
  set->add_option("--source", options->source, "Where the figure comes from");
  const CLI::App* list = command.add_subcommand("list", "List every price");
  command
      .add_subcommand("import",
                      "Set the prices of a CSV file with the columns instance, price_per_hour, plan and date")
      ->add_option("FILE", options->file, "The last two columns are optional")
      ->type_name("")
      ->required();

  return [options, set, list](const Globals& globals) {
    std::vector<v1::Price> prices;
    if (!list->parsed())
      prices =
          set->parsed() ? std::vector{TypedPrice(*options)} : ReadPriceSheet(ReadTextFile(options->file));
    Client client = globals.Connect();
    prices = list->parsed() ? client.ListPrices() : client.SetPrices(prices);
    Print(globals.json ? PricesJson(prices) : RenderPrices(prices));
    return 0;
  };
}

const Registration<Command> kPriceCommand({.name = "price",
                                           .order = {CommandGroup::kFleet, 40},
                                           .declare = DeclarePrice});

}  // namespace
}  // namespace regatta
