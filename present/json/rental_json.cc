#include "present/json/rental_json.h"

#include "present/json/json.h"

namespace regatta {
namespace {

Json ProviderJson(const v1::Provider& provider) {
  return {{"name", provider.name()},
          {"kind", provider.kind()},
          {"types", Array(provider.types())},
          {"settings", Object(provider.settings())},
          {"allowed", Array(provider.allowed())},
          {"paused", provider.paused()},
          {"monthly_cap", provider.monthly_cap()},
          {"spent", provider.spent()},
          {"reserved", provider.reserved()},
          {"error", If(!provider.error().empty(), provider.error())}};
}

}  // namespace

Json RentalJson(const v1::Rental& rental) {
  const auto text = [](const std::string& value) { return If(!value.empty(), value); };
  Json json = {{"id", IdJson(rental.id())},
               {"job", IdJson(rental.job_id())},
               {"provider", rental.provider()},
               {"type", text(rental.type())},
               {"machine", text(rental.machine())},
               {"launch_name", text(rental.launch_name())},
               {"machine_id", text(rental.machine_id())},
               {"try", If(rental.number() > 0, rental.number())},
               {"state", rental.state()},
               {"reason", text(rental.reason())},
               {"message", text(rental.message())},
               {"overdue", rental.overdue()},
               {"error", text(rental.error())},
               {"health", text(rental.health())},
               {"price", If(rental.has_price(), PriceJson(rental.price()))},
               {"seconds", If(rental.has_price(), rental.seconds())},
               {"budget", If(rental.has_price(), rental.budget())},
               {"spend", If(rental.has_price(), rental.spend())},
               {"requested_at", TimeJson(rental.requested_at())},
               {"started_at", TimeJson(rental.started_at())},
               {"deadline", TimeJson(rental.deadline())},
               {"ended_at", TimeJson(rental.ended_at())}};
  if (!rental.log().empty()) json["log"] = rental.log();
  return json;
}

std::string RentalsJson(std::span<const v1::Rental> rentals, std::span<const v1::Provider> providers) {
  return Dump({{"rentals", Array(rentals, RentalJson)}, {"providers", Array(providers, ProviderJson)}});
}

std::string ProvidersJson(std::span<const v1::Provider> providers) {
  return Dump({{"providers", Array(providers, ProviderJson)}});
}

std::string RentalPlanJson(const v1::PlanRentalsResponse& plan, std::span<const v1::Run> runs) {
  double worst_case = 0;
  for (const v1::Rental& rental : plan.rentals()) worst_case += rental.budget();
  return Dump({{"job", nullptr},
               {"runs", Json::parse(RunsJson(runs))},
               {"rentals", Array(plan.rentals(), RentalJson)},
               {"worst_case", worst_case},
               {"notes", Array(plan.notes())}});
}

}  // namespace regatta
