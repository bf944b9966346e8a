#include "core/rentals/budget.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/durations.h"
#include "base/error.h"
#include "base/suggest.h"
#include "core/rentals/provider.h"
#include "core/rentals/providers/provider_kind.h"
#include "core/types/limits.h"

namespace regatta {
namespace {

// Clouds bill for no less, and Slurm counts in no less.
constexpr std::int64_t kShortestRentalSeconds = 60;

const v1::Provider& FindProvider(std::span<const v1::Provider> providers, const std::string& name) {
  std::vector<std::string> names;
  for (const v1::Provider& provider : providers) {
    if (absl::EqualsIgnoreCase(provider.name(), name)) return provider;
    names.push_back(provider.name());
  }
  throw Invalid("there is no provider '{}'; {}", name,
                names.empty() ? "an admin adds one with `regatta provider add`" : Suggest(name, names));
}

v1::Price PriceToRent(const v1::Provider& provider, const std::string& type, const PriceList& list) {
  const bool is_cloud = FindProviderKind(provider.kind()).is_cloud;
  std::string plan = is_cloud ? "on-demand" : "";
  if (Lookup(SettingsFor(provider, type), "spot") == "yes") plan = "spot";
  Params facts;
  facts["instance"] = type;
  const std::string subject = provider.name() + ":" + type;
  const v1::Price* price = FindPrice(list.prices, subject, facts, plan, list.today);
  if (price == nullptr || (is_cloud && price->usd_per_hour() == 0)) {
    throw Invalid(
        "{0} has no {1}price, so it cannot be rented; an admin gives it one with `regatta price set {0} "
        "USD{2}`",
        subject, plan.empty() ? "" : plan + " ", plan == "spot" ? " --plan spot" : "");
  }
  return *price;
}

double CostOfSeconds(const v1::Rental& rental, double seconds) {
  return rental.price().usd_per_hour() * seconds / 3600;
}

double MarginSeconds(const v1::Rental& rental) {
  return Seconds(FindProviderKind(rental.kind()).margin).count();
}

// Gives it the time, in whole minutes where that is what its provider counts, and the budget for that.
void GiveTime(v1::Rental& rental, double seconds) {
  // A sum of prices may fall a hair short of a whole second.
  const auto whole = static_cast<std::int64_t>(seconds + 1e-9);
  rental.set_seconds(FindProviderKind(rental.kind()).is_cloud ? whole : whole / 60 * 60);
  rental.set_budget(CostOfSeconds(rental, static_cast<double>(rental.seconds()) + MarginSeconds(rental)));
}

void ShareOut(double max_cost, std::vector<v1::Rental>& rentals) {
  double each_second = 0;
  double margins = 0;
  for (const v1::Rental& rental : rentals) {
    each_second += CostOfSeconds(rental, 1);
    margins += CostOfSeconds(rental, MarginSeconds(rental));
  }
  const double least = margins + (each_second * kShortestRentalSeconds);
  if (max_cost + 1e-9 < least) {
    throw Invalid("{} is too little at {} an hour. One minute, and the time to end a machine, can cost {}",
                  FormatUsd(max_cost), FormatUsd(each_second * 3600),
                  FormatUsd(std::ceil((least * 100) - 1e-6) / 100));
  }
  for (v1::Rental& rental : rentals) {
    const auto longest = static_cast<double>(rental.seconds());
    const double affordable =
        each_second > 0 ? std::max<double>((max_cost - margins) / each_second, kShortestRentalSeconds)
                        : longest;
    GiveTime(rental, rental.price().usd_per_hour() > 0 ? std::min(longest, affordable) : longest);
  }
}

void CheckCaps(std::span<const v1::Rental> rentals, std::span<const v1::Provider> providers) {
  std::map<std::string, double> wanted;
  for (const v1::Rental& rental : rentals) wanted[rental.provider()] += rental.budget();
  for (const auto& [name, worst_case] : wanted) {
    const v1::Provider& provider = FindProvider(providers, name);
    if (provider.paused())
      throw Invalid("{0} is paused; an admin resumes it with `regatta provider resume {0}`", name);
    const double left = std::max(provider.monthly_cap() - provider.spent() - provider.reserved(), 0.0);
    if (worst_case > left + 1e-9) {
      throw Invalid(
          "this could cost {} on {}, which has {} left of its monthly cap of {} ({} spent and {} reserved)",
          FormatUsd(worst_case), name, FormatUsd(left), FormatUsd(provider.monthly_cap()),
          FormatUsd(provider.spent()), FormatUsd(provider.reserved()));
    }
  }
}

}  // namespace

std::vector<std::string> PriceSubjects(const v1::Rent& rent) {
  std::vector<std::string> subjects;
  for (const v1::Rent::Machine& machine : rent.machines())
    subjects.insert(subjects.end(), {machine.provider() + ":" + machine.type(), machine.type()});
  return subjects;
}

std::vector<v1::Rental> PlanRentals(const v1::Rent& rent, std::span<const v1::Provider> providers,
                                    const PriceList& prices) {
  if (rent.machines().empty() || rent.machines_size() > limits::kRentalsPerJob)
    throw Invalid("a job may rent 1 to {} machines, not {}", limits::kRentalsPerJob, rent.machines_size());
  if (std::isnan(rent.max_cost()) || rent.max_cost() < 0 || rent.max_cost() > limits::kMostUsd)
    throw Invalid("--max-cost takes 0 to {} USD, not {}", limits::kMostUsd, rent.max_cost());
  std::vector<v1::Rental> rentals;
  for (const v1::Rent::Machine& machine : rent.machines()) {
    const v1::Provider& provider = FindProvider(providers, machine.provider());
    v1::Rental& rental = rentals.emplace_back();
    rental.set_provider(provider.name());
    rental.set_kind(provider.kind());
    rental.set_type(FindMachineType(provider, machine.type()));
    rental.set_state("requested");
    rental.set_number(1);
    rental.set_seconds(LongestRental(SettingsFor(provider, rental.type())).count());
    *rental.mutable_price() = PriceToRent(provider, rental.type(), prices);
  }
  ShareOut(rent.max_cost(), rentals);
  CheckCaps(rentals, providers);
  return rentals;
}

std::vector<std::string> NotesOnRentals(std::span<const v1::Rental> rentals, absl::CivilDay today) {
  constexpr int kOldPriceDays = 180;
  constexpr std::int64_t kUsualSetupSeconds = 15L * 60;
  std::set<std::string> notes;
  for (const v1::Rental& rental : rentals) {
    if (!FindProviderKind(rental.kind()).is_cloud) continue;
    if (today - ParseDate(rental.price().date()) > kOldPriceDays) {
      notes.insert(
          fmt::format("The price of {} is from {}. If it has risen since, the bill can pass the budget.",
                      rental.type(), rental.price().date()));
    }
    if (rental.seconds() < kUsualSetupSeconds)
      notes.insert(
          "Booting and setting up can take a quarter of an hour, which would leave no time for the job.");
  }
  return {notes.begin(), notes.end()};
}

std::optional<v1::Rental> RetryOf(const v1::Rental& ended) {
  auto seconds = static_cast<double>(ended.seconds());
  if (ended.price().usd_per_hour() > 0) seconds -= ended.spend() / CostOfSeconds(ended, 1);
  if (seconds < kShortestRentalSeconds) return std::nullopt;
  v1::Rental retry;
  retry.set_job_id(ended.job_id());
  retry.set_provider(ended.provider());
  retry.set_kind(ended.kind());
  retry.set_type(ended.type());
  retry.set_machine(ended.machine());
  retry.set_state("requested");
  retry.set_number(ended.number() + 1);
  *retry.mutable_price() = ended.price();
  GiveTime(retry, seconds);
  return retry;
}

double SpendOf(const v1::Rental& rental, absl::Time now) {
  if (!rental.has_started_at()) return 0;
  const absl::Time until = rental.has_stopped_at() ? FromProto(rental.stopped_at()) : now;
  const double least = FindProviderKind(rental.kind()).is_cloud ? kShortestRentalSeconds : 0;
  return CostOfSeconds(rental,
                       std::max(absl::ToDoubleSeconds(until - FromProto(rental.started_at())), least));
}

std::string FormatUsd(double usd) {
  return usd > 0 && usd < 0.1 ? fmt::format("${:.4f}", usd) : fmt::format("${:.2f}", usd);
}

}  // namespace regatta
