#include "core/advice/assumptions.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/advice/recommendation.h"
#include "core/metrics/quantity.h"

namespace regatta {
namespace {

using Sentences = std::vector<std::string>;

void AddOnce(Sentences& sentences, std::string sentence) {
  if (std::ranges::count(sentences, sentence) == 0) sentences.push_back(std::move(sentence));
}

void NoteMethod(const Sizing& sizing, Sentences& notes) {
  notes.push_back(
      fmt::format("A month is 730 hours. A reserved or owned machine is paid for all of them{}. {}",
                  sizing.demand().period_seconds()
                      ? ""
                      : fmt::format(", over the whole horizon of {:g} months", sizing.months()),
                  sizing.always_up()
                      ? "So is one on demand or spot, since a latency limit means that it must always be up."
                      : "One on demand or spot is paid for the hours that it works, without its start-up."));
  if (sizing.max_utilisation() < 1)
    notes.push_back(
        fmt::format("A machine works at most {:.3g}% of the time.", 100 * sizing.max_utilisation()));
  else if (sizing.always_up())
    notes.emplace_back("The load is taken to be even. To leave room for peaks, give --max-utilisation.");
  if (sizing.demand().unit() == "epochs" || sizing.demand().unit() == "runs")
    notes.emplace_back(
        "A training runs on one machine. Its time is without set-up and validation, unless only a total time "
        "is known.");
}

void NoteOwnership(const v1::Advice::Option& option, const Sizing& sizing, Sentences& notes) {
  const v1::Ownership& owned = option.price().owned();
  std::string power = "Its electricity is free.";
  if (option.has_watts() && owned.usd_per_kwh() > 0) {
    power =
        fmt::format("It draws {} ({}) {}, at {} a kWh.", FormatQuantity(option.watts(), "W"),
                    option.energy_scope() == "given" ? "given, not measured"
                                                     : "measured; scope: " + option.energy_scope(),
                    sizing.always_up() ? "all month" : "while it works", FormatMoney(owned.usd_per_kwh()));
  }
  notes.push_back(fmt::format(
      "Each {} costs {} up front, written off over {:g} months{}. {} Space, cooling and upkeep are not "
      "counted.",
      option.machine(), FormatMoney(owned.purchase_usd()), owned.months(),
      owned.months() > sizing.months() ? ", of which only those of the horizon count here" : "", power));
}

void NotePriceAges(std::span<const MeasuredOption> options, Sentences& notes) {
  constexpr int kDaysAPriceIsTrusted = 365;
  std::vector<int> ages;
  for (const auto& [option, row] : options) {
    if (option.has_price_age_days()) ages.push_back(option.price_age_days());
  }
  if (!ages.empty()) {
    const auto [newest, oldest] = std::ranges::minmax(ages);
    notes.push_back(oldest == 0 ? "The prices are of today."
                                : fmt::format("The prices are {}{} old.",
                                              newest == oldest ? "" : fmt::format("{} to ", newest),
                                              Count(oldest, "day")));
  }
  for (const auto& [option, row] : options) {
    if (option.price().plan().empty())
      AddOnce(notes, "A price that came with a result has no date and no plan, and was taken as on demand.");
    if (option.price_age_days() > kDaysAPriceIsTrusted && !option.price().has_owned())
      AddOnce(notes, fmt::format("The {} price of {} dates from {}, and may no longer hold.", option.plan(),
                                 option.price().subject(), option.price().date()));
    if (option.plan() == "spot")
      AddOnce(notes,
              "A spot machine can be taken away at any time, and that cost is not counted. --plan can leave "
              "spot out.");
    if (option.plan() == "reserved")
      AddOnce(notes, "A reservation may bind for longer than the horizon. Only the horizon is counted.");
  }
}

void NoteMeasurement(const MeasuredOption& measured, bool prorate, Sentences& notes) {
  const v1::Advice::Option& option = measured.option;
  const v1::Comparison::Row& row = measured.row->summary;
  if (option.count() > 1) AddOnce(notes, "Several machines are taken to share the work without loss.");
  if (const v1::Portion& portion = row.portion(); portion.used() > 0 && portion.used() < portion.total())
    AddOnce(notes, fmt::format("{} was measured on {} of its {} {}. {}", row.machine(), portion.used(),
                               portion.total(), portion.unit(),
                               prorate ? "The others are taken to do as much."
                                       : "The others are taken to be idle; --prorate has them do as much."));
  if (!row.flags().empty())
    AddOnce(notes,
            fmt::format("The result of {} is flagged: {}.", row.machine(), fmt::join(row.flags(), ", ")));
  if (!option.rate().projected_for().empty())
    AddOnce(notes, fmt::format("The time of an epoch on {} is projected for {}, and was not measured.",
                               row.machine(), option.rate().projected_for()));
  if (!row.imported_from().empty()) {
    AddOnce(notes, "Imported results were not measured by this server.");
  } else if (row.repeats() == 1) {
    AddOnce(notes,
            "An interval from one run describes only that run. Use --repeat before trusting a small gap.");
  }
}

void NoteDifferences(std::span<const MeasuredOption> options, Sentences& notes) {
  for (const char* name : {"model", "weights", "dtype", "quant"}) {
    std::set<std::string> values;
    for (const MeasuredOption& each : options) values.insert(Lookup(each.option.params(), name));
    values.erase("");
    if (values.size() > 1)
      notes.push_back(fmt::format(
          "The options differ in {0} ({1}), which may change the answers' quality. {0}=VALUE chooses one.",
          name, fmt::join(values, ", ")));
  }
}

}  // namespace

std::vector<std::string> ListAssumptions(std::span<const MeasuredOption> options, const Sizing& sizing,
                                         bool prorate) {
  Sentences notes;
  if (options.empty()) return notes;
  NoteMethod(sizing, notes);
  for (const auto& [option, row] : options) {
    if (option.price().has_owned()) NoteOwnership(option, sizing, notes);
  }
  NotePriceAges(options, notes);
  NoteDifferences(options, notes);
  for (const MeasuredOption& each : options) NoteMeasurement(each, prorate, notes);
  return notes;
}

}  // namespace regatta
