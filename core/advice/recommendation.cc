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

double RentForEachUnit(const AdviceOption& option) {
  return option.price().usd_per_hour() / option.rate().value();
}

void AddBreakEven(const AdviceOption& owned, const std::string& plan, v1::Advice& advice) {
  const AdviceOption* rented = nullptr;
  for (const AdviceOption& each : advice.options()) {
    if (each.plan() == plan && (rented == nullptr || RentForEachUnit(each) < RentForEachUnit(*rented)))
      rented = &each;
  }
  if (rented == nullptr) return;
  v1::Advice::BreakEven& point = *advice.add_break_evens();
  point.set_machine(owned.machine());
  point.set_rented(rented->machine());
  point.set_plan(plan);
  const double saved_each_hour = (RentForEachUnit(*rented) * owned.rate().value()) -
                                 ElectricityPerHour(owned.price().owned(), owned.watts());
  const double write_off = WriteOffPerMonth(owned.price().owned());
  if (saved_each_hour * kHoursInAMonth <= write_off) {
    advice.add_conclusions(
        fmt::format("Owning {} never beats renting {} by the hour, even if it works all month.",
                    owned.machine(), NameOption(*rented)));
    return;
  }
  point.set_hours_per_month(write_off / saved_each_hour);
  advice.add_conclusions(fmt::format(
      "Owning {} beats renting {} by the hour once it works {:.{}f} hours a month.", owned.machine(),
      NameOption(*rented), point.hours_per_month(), point.hours_per_month() < 10 ? 1 : 0));
}

}  // namespace

std::string FormatMoney(double usd) {
  if (usd == 0) return "$0";
  return usd < 1000 ? FormatQuantity(usd, "USD") : "$" + FormatQuantity(usd, "");
}

void Recommend(const Sizing& sizing, v1::Advice& advice) {
  if (advice.options().empty()) {
    advice.add_conclusions(fmt::format("No machine can be recommended for {}.", sizing.demand().Describe()));
    return;
  }
  const AdviceOption& winner = advice.options(0);
  advice.add_conclusions(
      fmt::format("For {}, the {} is {} × {}: {}{}.", sizing.demand().Describe(),
                  advice.options_size() > 1 ? "lowest estimate" : "only option", winner.count(),
                  NameOption(winner), CostPhrase(winner, advice),
                  advice.once() ? ", in " + FormatQuantity(winner.seconds(), "s")
                                : fmt::format(", or {} over {:g} month{}", FormatMoney(winner.total_cost()),
                                              advice.months(), advice.months() == 1 ? "" : "s")));
  if (advice.options_size() > 1) JudgeLead(advice);
  for (const AdviceOption& option : advice.options()) {
    if (!option.price().has_owned()) continue;
    for (const char* plan : {"on-demand", "spot"}) AddBreakEven(option, plan, advice);
  }
}

}  // namespace regatta
