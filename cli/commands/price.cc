#include "core/prices/price.h"

#include <absl/strings/ascii.h>

#include <map>

#include "base/error.h"
#include "base/origin.h"
#include "cli/client/client.h"
#include "cli/commands/support/command.h"
#include "cli/files/import_files.h"
#include "cli/terminal/terminal.h"
#include "core/advice/recommendation.h"
#include "core/formats/text/numbers.h"
#include "core/metrics/quantity.h"
#include "core/prices/price_file.h"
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
  std::string purchase;
  std::string months;
  std::string watts;
  std::string kwh_price;
  std::string currency;
  std::string rate;
  std::string file;
  std::string region;
};

v1::Ownership TypedOwnership(const PriceFlags& options, const Currency& currency) {
  if (!options.amount.empty())
    throw Invalid("an owned machine has no hourly price; it follows from the other options");
  if (options.purchase.empty() || options.months.empty() || options.kwh_price.empty())
    throw Invalid("an owned machine needs --purchase, --months and --kwh-price, which may be 0");
  v1::Ownership owned;
  owned.set_purchase_usd(At("--purchase", [&] { return currency.Parse(options.purchase); }));
  owned.set_months(At("--months", [&] { return ParseTypedNumber(options.months); }));
  owned.set_usd_per_kwh(At("--kwh-price", [&] { return currency.Parse(options.kwh_price); }));
  if (!options.watts.empty()) owned.set_watts(At("--watts", [&] { return ParseTypedNumber(options.watts); }));
  return owned;
}

v1::Price TypedPrice(const PriceFlags& options) {
  const Currency currency(options.currency, options.rate);
  const bool has_ownership = !(options.purchase + options.months + options.watts + options.kwh_price).empty();
  v1::Price price;
  price.set_subject(options.subject);
  price.set_plan(options.plan.empty() ? std::string(has_ownership ? "owned" : "") : ParsePlan(options.plan));
  price.set_date(options.date);
  price.set_source(currency.AddRateTo(options.source));
  if (price.plan() == "owned") {
    *price.mutable_owned() = TypedOwnership(options, currency);
  } else if (has_ownership) {
    throw Invalid("--purchase, --months, --watts and --kwh-price go with --plan owned");
  } else if (options.amount.empty()) {
    throw Invalid("give the price for an hour, or --plan owned with --purchase, --months and --kwh-price");
  } else {
    price.set_usd_per_hour(currency.Parse(options.amount));
  }
  return price;
}

std::vector<v1::Price> PricesInFile(const PriceFlags& options) {
  ImportedPrices imported =
      ReadPriceFile(ReadTextFile(options.file),
                    {.region = options.region, .currency = Currency(options.currency, options.rate)});
  for (const std::string& note : imported.notes) PrintMessage(note);
  for (v1::Price& price : imported.prices) {
    if (price.date().empty()) price.set_date(options.date);
  }
  return std::move(imported.prices);
}

std::string DescribeOwnership(const v1::Ownership& owned) {
  return fmt::format("{} over {:g} months, {}{} a kWh", FormatMoney(owned.purchase_usd()), owned.months(),
                     owned.has_watts() ? FormatQuantity(owned.watts(), "W") + " at " : "",
                     FormatMoney(owned.usd_per_kwh()));
}

std::string RenderPrices(const std::vector<v1::Price>& prices) {
  Table table;
  for (const v1::Price& price : prices) {
    table.StartRow();
    table.Set("instance or agent", {price.subject()});
    table.Set("plan", {price.plan()});
    table.Set("from", {price.date()});
    table.SetNumber("USD/h", fmt::format("{:.8g}", price.usd_per_hour()));
    table.Set("owned", {price.has_owned() ? DescribeOwnership(price.owned()) : ""});
    table.Set("source", {price.source(), Tone::kFaint});
  }
  return table.Render(StandardOutput());
}

// The newest price holds, so one with an older date may change nothing.
void NoteLaterPrices(const std::vector<v1::Price>& given, const std::vector<v1::Price>& all) {
  std::map<std::pair<std::string, std::string>, std::string> newest_given;
  for (const v1::Price& price : given) {
    std::string& date = newest_given[{absl::AsciiStrToLower(price.subject()), price.plan()}];
    date = std::max(date, price.date());
  }
  std::vector<const v1::Price*> later;
  for (const v1::Price& price : all) {
    const auto found = newest_given.find({absl::AsciiStrToLower(price.subject()), price.plan()});
    if (found != newest_given.end() && price.date() > found->second) later.push_back(&price);
  }
  if (later.empty()) return;
  PrintMessage(fmt::format("The {} price of {} from {} is later, and still holds from that day.{}",
                           later[0]->plan(), later[0]->subject(), later[0]->date(),
                           later.size() > 1 ? fmt::format(" So do {} more.", later.size() - 1) : ""));
}

void DeclareCurrency(CLI::App& command, PriceFlags& options) {
  command
      .add_option("--currency", options.currency, "The currency of the amounts, such as EUR (default: USD)")
      ->type_name("CODE");
  command.add_option("--rate", options.rate, "The USD for one of that currency")->type_name("USD");
}

CLI::App* DeclarePriceSet(CLI::App& command, PriceFlags& options) {
  CLI::App* set = command.add_subcommand("set", "Set one price. Runs that have ended keep theirs");
  set->add_option("SUBJECT", options.subject,
                  "An agent's name, or an instance type as in the label `instance`")
      ->type_name("")
      ->required();
  set->add_option("USD", options.amount, "The price of the whole machine for an hour, unless it is owned")
      ->type_name("");
  set->add_option("--plan", options.plan, "on-demand (the default), reserved, spot or owned")
      ->type_name("PLAN");
  set->add_option("--date", options.date, "From when it holds (default: today)")->type_name("DATE");
  set->add_option("--source", options.source, "Where the figure comes from");
  set->add_option("--purchase", options.purchase, "What an owned machine cost")->type_name("AMOUNT");
  set->add_option("--months", options.months, "Its life, over which that is written off")->type_name("N");
  set->add_option("--kwh-price", options.kwh_price, "The price of its electricity")->type_name("AMOUNT");
  set->add_option("--watts", options.watts, "What it draws at work, for where that is not measured")
      ->type_name("N");
  DeclareCurrency(*set, options);
  return set;
}

void DeclarePriceImport(CLI::App& command, PriceFlags& options) {
  CLI::App* import =
      command.add_subcommand("import", "Set the prices of a table, or of SkyPilot's or AWS's catalogue");
  import
      ->add_option("FILE", options.file,
                   "A table has the columns instance and price_per_hour, and may have plan and date")
      ->type_name("")
      ->required();
  import
      ->add_option("--region", options.region,
                   "A catalogue's region or zone (default: wherever each price is lowest)")
      ->type_name("REGION");
  import->add_option("--date", options.date, "The date of prices that have none in the file (default: today)")
      ->type_name("DATE");
  DeclareCurrency(*import, options);
}

Action DeclarePrice(CLI::App& command) {
  command.description("Keep the prices that turn times into costs");
  command.footer(R"(Examples:
  regatta price set p4d.24xlarge 32.77 --plan on-demand
  regatta price set workstation --plan owned --purchase 8000 --months 36 --watts 600 --kwh-price 0.30
  regatta price set gpu-box 1.20 --currency EUR --rate 1.08
  regatta price import vms.csv --region us-east-1
  regatta price list)");
  command.require_subcommand(1);
  const auto options = std::make_shared<PriceFlags>();
  const CLI::App* set = DeclarePriceSet(command, *options);
  const CLI::App* list = command.add_subcommand("list", "List every price");
  DeclarePriceImport(command, *options);
  return [options, set, list](const Globals& globals) {
    constexpr std::size_t kMostListedAfterImport = 50;
    std::vector<v1::Price> prices;
    if (!list->parsed()) prices = set->parsed() ? std::vector{TypedPrice(*options)} : PricesInFile(*options);
    Client client = globals.Connect();
    prices = list->parsed() ? client.ListPrices() : client.SetPrices(prices);
    if (!list->parsed()) NoteLaterPrices(prices, client.ListPrices());
    if (globals.json || list->parsed() || prices.size() <= kMostListedAfterImport) {
      Print(globals.json ? PricesJson(prices) : RenderPrices(prices));
    } else {
      PrintMessage(fmt::format("Set {} prices. `regatta price list` shows them.", prices.size()));
    }
    return 0;
  };
}

const Registration<Command> kPriceCommand({.name = "price",
                                           .order = {CommandGroup::kFleet, 40},
                                           .declare = DeclarePrice});

}  // namespace
}  // namespace regatta
