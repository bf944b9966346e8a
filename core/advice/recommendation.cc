#include "core/advice/recommendation.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/metrics/quantity.h"
#include "core/prices/price.h"

namespace regatta {
namespace {

using AdviceOption = v1::Advice::Option;

std::string NameOption(const AdviceOption& option) {
  return fmt::format("{} ({})", option.machine(), option.plan());
}

std::string CostPhrase(const AdviceOption& option, const v1::Advice& advice) {
  return advice.once() ? FormatMoney(option.total_cost())
                       : FormatMoney(option.cost_per_month().value()) + " a month";
}

// Whether the rival could be as cheap. Two plans at one point share their measurement, so both move with it.
bool CouldOvertake(const AdviceOption& rival, const AdviceOption& winner) {
  const v1::Metric& theirs = rival.cost_per_month();
  const v1::Metric& ours = winner.cost_per_month();
  if (theirs.value() <= ours.value()) return true;
  if (!theirs.has_low() || !ours.has_low()) return false;
  if (rival.machine() == winner.machine() && rival.rate().value() == winner.rate().value())
    return theirs.low() < ours.low() || theirs.high() < ours.high();
  return theirs.low() <= ours.high();
}

void JudgeLead(v1::Advice& advice) {
  const AdviceOption& winner = advice.options(0);
  const auto rivals = std::ranges::subrange(advice.options().begin() + 1, advice.options().end());
  if (const auto rival =
          std::ranges::find_if(rivals, [&](const auto& each) { return CouldOvertake(each, winner); });
      rival != rivals.end()) {
    advice.set_lead("unclear");
    advice.add_conclusions(fmt::format(
        "It is a tie: within the measurements' intervals, {} could be as cheap. It is estimated at {}.",
        NameOption(*rival), CostPhrase(*rival, advice)));
    return;
  }
  const AdviceOption& second = advice.options(1);
  const bool tested =
      std::ranges::all_of(advice.options(), [](const AdviceOption& each) { return each.rate().has_low(); });
  advice.set_lead(tested ? "clear" : "untested");
  advice.add_conclusions(
      fmt::format("Next is {}, at {}. {}", NameOption(second), CostPhrase(second, advice),
                  tested ? "The winner holds across the measurements' intervals."
                         : "Some results have no interval, so whether the winner holds is untested."));
}

// What it costs to rent in place of one owned machine for an hour. A service that must be up needs all its
// machines in every such hour, however fast they are. Other work needs them only until it is done.
double RentInPlaceOf(const AdviceOption& owned, const AdviceOption& rented, bool always_up) {
  return rented.price().usd_per_hour() *
         (always_up ? static_cast<double>(rented.count()) / static_cast<double>(owned.count())
                    : owned.rate().value() / rented.rate().value());
}

void AddBreakEven(const AdviceOption& owned, const std::string& plan, bool always_up, v1::Advice& advice) {
  const auto rent = [&](const AdviceOption& each) { return RentInPlaceOf(owned, each, always_up); };
  const AdviceOption* rented = nullptr;
  for (const AdviceOption& each : advice.options()) {
    if (each.plan() == plan && (rented == nullptr || rent(each) < rent(*rented))) rented = &each;
  }
  if (rented == nullptr) return;
  v1::Advice::BreakEven& point = *advice.add_break_evens();
  point.set_machine(owned.machine());
  point.set_rented(rented->machine());
  point.set_plan(plan);
  const double saved_each_hour = rent(*rented) - ElectricityPerHour(owned.price().owned(), owned.watts());
  const double write_off = WriteOffPerMonth(owned.price().owned());
  const char* works = always_up ? "the service is up" : "it works";
  if (saved_each_hour * kHoursInAMonth <= write_off) {
    advice.add_conclusions(fmt::format("Owning {} never beats renting {} by the hour, even if {} all month.",
                                       owned.machine(), NameOption(*rented), works));
    return;
  }
  point.set_hours_per_month(write_off / saved_each_hour);
  advice.add_conclusions(fmt::format("Owning {} beats renting {} by the hour once {} {:.{}f} hours a month.",
                                     owned.machine(), NameOption(*rented), works, point.hours_per_month(),
                                     point.hours_per_month() < 10 ? 1 : 0));
}

}  // namespace

std::string FormatMoney(double usd) {
  if (usd == 0) return "$0";
  return usd < 1000 ? FormatQuantity(usd, "USD") : "$" + FormatQuantity(usd, "");
}

std::string FormatMonths(double months) {
  return fmt::format("{:g} month{}", months, months == 1 ? "" : "s");
}

void Recommend(const Sizing& sizing, v1::Advice& advice) {
  if (advice.options().empty()) {
    advice.add_conclusions(fmt::format("No machine can be recommended for {}.", sizing.demand().Describe()));
    return;
  }
  const AdviceOption& winner = advice.options(0);
  advice.add_conclusions(fmt::format(
      "For {}, the {} is {} × {}: {}{}.", sizing.demand().Describe(),
      advice.options_size() > 1 ? "lowest estimate" : "only option",
      FormatQuantity(static_cast<double>(winner.count()), "count"), NameOption(winner),
      CostPhrase(winner, advice),
      advice.once()
          ? ", in " + FormatQuantity(winner.seconds(), "s")
          : fmt::format(", or {} over {}", FormatMoney(winner.total_cost()), FormatMonths(advice.months()))));
  if (winner.price().has_owned()) {
    const v1::Ownership& owned = winner.price().owned();
    advice.add_conclusions(
        fmt::format("Buying costs {} up front. The estimate spreads that over {}.",
                    FormatMoney(static_cast<double>(winner.count()) * owned.purchase_usd()),
                    FormatMonths(owned.months())));
  }
  if (advice.options_size() > 1) JudgeLead(advice);
  for (const AdviceOption& option : advice.options()) {
    if (!option.price().has_owned()) continue;
    for (const char* plan : {"on-demand", "spot"}) AddBreakEven(option, plan, sizing.always_up(), advice);
  }
}

}  // namespace regatta
