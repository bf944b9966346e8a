#include "core/prices/price.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <absl/time/time.h>

#include <array>
#include <cmath>
#include <set>

#include "base/error.h"
#include "core/types/limits.h"

namespace regatta {
namespace {

// Sets the hourly price of an owned machine that is never idle.
void PriceOwnership(v1::Price& price) {
  const v1::Ownership& owned = price.owned();
  const auto require = [](double value, double least, double most, std::string_view what) {
    if (std::isnan(value) || value < least || value > most)
      throw Invalid("{} takes {} to {}, not {}", what, least, most, value);
  };
  require(owned.purchase_usd(), 0, 1e9, "a purchase price in USD");
  require(owned.months(), 1, 1200, "a life in months");
  require(owned.watts(), 0, 1e7, "a power in watts");
  require(owned.usd_per_kwh(), 0, 5, "the price of a kWh in USD");
  price.set_usd_per_hour((owned.purchase_usd() / (owned.months() * kHoursInAMonth)) +
                         (owned.watts() / 1000 * owned.usd_per_kwh()));
}

const v1::Price* Newest(std::span<const v1::Price> prices, std::string_view subject, std::string_view plan,
                        const std::string& day) {
  const v1::Price* newest = nullptr;
  for (const v1::Price& price : prices) {
    if (!absl::EqualsIgnoreCase(price.subject(), subject) || price.plan() != plan || price.date() > day ||
        !IsPossiblePrice(price.usd_per_hour()))
      continue;
    if (newest == nullptr || price.date() > newest->date()) newest = &price;
  }
  return newest;
}

}  // namespace

bool IsPossiblePrice(double usd_per_hour) {
  return usd_per_hour == 0 || (usd_per_hour >= 1e-6 && usd_per_hour <= 1e6);
}

std::string ParsePlan(std::string_view text) {
  const auto letters = [](std::string_view word) {
    return absl::StrReplaceAll(absl::AsciiStrToLower(word), {{" ", ""}, {"-", ""}, {"_", ""}});
  };
  for (const std::string_view plan : kPlans) {
    if (letters(plan) == letters(text)) return std::string(plan);
  }
  throw Invalid("unknown plan '{}'; choose from: on-demand, reserved, spot, owned", text);
}

absl::CivilDay ParseDate(std::string_view text) {
  std::set<absl::CivilDay> readings;
  for (const char* date : {"%Y-%m-%d", "%Y/%m/%d", "%E4Y%m%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y",
                           "%m-%d-%Y", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%b %d %Y"}) {
    for (const char* clock : {"", " %H:%M", " %H:%M:%E*S", "T%H:%M:%E*S", "T%H:%M:%E*SZ"}) {
      absl::Time time;
      if (!absl::ParseTime(std::string(date) + clock, text, &time, nullptr)) continue;
      const absl::CivilDay day = absl::ToCivilDay(time, absl::UTCTimeZone());
      if (day.year() >= 1970 && day.year() <= 9999) readings.insert(day);
    }
  }
  if (readings.size() == 1) return *readings.begin();
  throw Invalid("'{}' {}; write it like 2026-03-01", text,
                readings.empty() ? "is not a date with its year in full" : "could be either of two dates");
}

v1::Price CompletePrice(v1::Price price, absl::CivilDay today) {
  price.set_subject(std::string(absl::StripAsciiWhitespace(price.subject())));
  if (price.subject().empty() || price.subject().size() + price.source().size() > limits::kValueBytes) {
    throw Invalid("a price needs an instance type or a machine's name, of at most {} bytes with its source",
                  limits::kValueBytes);
  }
  price.set_plan(price.plan().empty() ? std::string(kPlans[0]) : ParsePlan(price.plan()));
  if (price.has_owned() != (price.plan() == "owned"))
    throw Invalid(
        "the plan `owned`, and no other, takes a purchase price, a life and a price of electricity");
  if (price.has_owned()) PriceOwnership(price);
  if (!IsPossiblePrice(price.usd_per_hour())) {
    throw Invalid("a price cannot be {} USD an hour; it is 0, or from 0.000001 to 1,000,000",
                  price.usd_per_hour());
  }
  price.set_date(absl::FormatCivilTime(price.date().empty() ? today : ParseDate(price.date())));
  return price;
}

Params PriceFactsOf(const v1::Run& run) {
  Params facts = run.result().environment();
  facts.insert(run.task().params().begin(), run.task().params().end());
  return facts;
}

const v1::Price* FindPrice(std::span<const v1::Price> prices, const std::string& machine, const Params& facts,
                           const std::string& plan, absl::CivilDay day) {
  const std::string wanted = plan.empty() ? Lookup(facts, "plan") : plan;
  for (const std::string& subject : {machine, Lookup(facts, "instance")}) {
    for (const std::string_view each : kPlans) {
      if (!wanted.empty() && wanted != each) continue;
      if (const v1::Price* price = Newest(prices, subject, each, absl::FormatCivilTime(day))) return price;
    }
  }
  return nullptr;
}

}  // namespace regatta
