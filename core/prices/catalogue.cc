#include "core/prices/catalogue.h"

#include <absl/strings/match.h>
#include <fmt/ranges.h>

#include "base/error.h"
#include "base/suggest.h"

namespace regatta {

void Catalogue::Add(const Offer& offer) {
  if (offer.usd_per_hour < 0) throw Invalid("the price of {} is negative", offer.instance);
  if (offer.usd_per_hour == 0) return;
  if (!offer.region.empty()) regions_.insert(offer.region);
  if (!options_.region.empty() && !absl::EqualsIgnoreCase(options_.region, offer.region) &&
      !absl::EqualsIgnoreCase(options_.region, offer.zone))
    return;
  Offer& lowest = lowest_.try_emplace({offer.instance, offer.plan}, offer).first->second;
  if (offer.usd_per_hour < lowest.usd_per_hour) lowest = offer;
}

ImportedPrices Catalogue::Finish() const {
  if (lowest_.empty() && !regions_.empty())
    throw Invalid("it has no price in '{}'; {}", options_.region,
                  Suggest(options_.region, {regions_.begin(), regions_.end()}));
  if (lowest_.empty()) throw Invalid("it has no price of a Linux machine on shared hardware");
  ImportedPrices imported{.notes = notes_};
  if (options_.region.empty() && regions_.size() > 1)
    imported.notes.insert(fmt::format(
        "The file has {} regions, and each price is the lowest in any of them. --region chooses one.",
        regions_.size()));
  for (const auto& [key, offer] : lowest_) {
    std::vector<std::string> source = {
        name_, offer.plan == "spot" && !offer.zone.empty() ? offer.zone : offer.region, offer.terms};
    std::erase(source, "");
    v1::Price& price = imported.prices.emplace_back();
    price.set_subject(offer.instance);
    price.set_plan(offer.plan);
    price.set_date(offer.date);
    price.set_usd_per_hour(offer.usd_per_hour);
    price.set_source(options_.currency.AddRateTo(fmt::to_string(fmt::join(source, ", "))));
  }
  return imported;
}

}  // namespace regatta
