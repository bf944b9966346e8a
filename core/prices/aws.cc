#include "core/prices/aws.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/time/time.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <re2/re2.h>

#include <array>

#include "base/error.h"
#include "base/origin.h"
#include "core/formats/text/numbers.h"
#include "core/prices/price.h"

namespace regatta {
namespace {

using AwsJson = nlohmann::json;

double AwsNumber(const AwsJson& value) {
  return value.is_string() ? ParseNumber(value.get<std::string>(), DecimalMark::kPoint) : value.get<double>();
}

// Version 1 of the AWS CLI may print seconds since 1970.
absl::Time AwsTime(const AwsJson& value) {
  if (value.is_number()) return absl::UnixEpoch() + absl::Seconds(value.get<double>());
  absl::Time time;
  if (!absl::ParseTime(absl::RFC3339_full, value.get<std::string>(), &time, nullptr))
    throw Invalid("'{}' is not a time such as 2026-03-01T12:00:00Z", value.get<std::string>());
  return time;
}

std::string DayOf(absl::Time time) { return absl::FormatTime("%E4Y-%m-%d", time, absl::UTCTimeZone()); }

// A type is listed many times: with other systems and software, and at a price of 0 for reserved capacity.
bool IsPlainLinux(const AwsJson& attributes) {
  constexpr std::array kWanted = {std::pair("operatingSystem", "Linux"), std::pair("tenancy", "Shared"),
                                  std::pair("preInstalledSw", "NA"), std::pair("capacitystatus", "Used"),
                                  std::pair("marketoption", "OnDemand")};
  return attributes.contains("instanceType") && std::ranges::all_of(kWanted, [&](const auto& wanted) {
           return absl::EqualsIgnoreCase(attributes.value(wanted.first, wanted.second), wanted.second);
         });
}

// A fee that is paid at the start is spread over the hours of a year.
double HourlyPriceOf(const AwsJson& term, const Currency& currency) {
  double price = 0;
  for (const AwsJson& dimension : term.at("priceDimensions")) {
    const AwsJson& amounts = dimension.at("pricePerUnit");
    if (!amounts.contains(currency.code()))
      throw Invalid("a price is in {}, and not in {}; --currency and --rate say how to convert it",
                    amounts.empty() ? "nothing" : amounts.begin().key(), currency.code());
    const std::string unit = absl::AsciiStrToLower(dimension.value("unit", "Hrs"));
    if (unit != "quantity" && unit != "hrs" && unit != "hours")
      throw Invalid("a price is for each '{}', and not for an hour", unit);
    price += AwsNumber(amounts.at(currency.code())) / (unit == "quantity" ? 12 * kHoursInAMonth : 1);
  }
  return currency.ToUsd(price);
}

void AddProduct(const AwsJson& product, const AwsJson& on_demand, const AwsJson& reserved,
                const std::string& date, const Currency& currency, Catalogue& catalogue) {
  const AwsJson attributes = product.value("attributes", AwsJson::object());
  if (!IsPlainLinux(attributes)) return;
  Catalogue::Offer offer{.instance = attributes.at("instanceType"),
                         .plan = "on-demand",
                         .region = attributes.value("regionCode", attributes.value("location", "")),
                         .date = date};
  for (const AwsJson& term : on_demand) {
    offer.usd_per_hour = HourlyPriceOf(term, currency);
    if (date.empty() && term.contains("effectiveDate")) offer.date = DayOf(AwsTime(term["effectiveDate"]));
    catalogue.Add(offer);
  }
  std::map<std::string, double> by_payment;
  for (const AwsJson& term : reserved) {
    const AwsJson& terms = term.at("termAttributes");
    if (terms.value("LeaseContractLength", "").starts_with('1') &&
        terms.value("OfferingClass", "standard") == "standard")
      by_payment[terms.value("PurchaseOption", "")] = HourlyPriceOf(term, currency);
  }
  if (!reserved.empty())
    catalogue.Note(
        "A reserved price is that of a standard term of one year, with no payment up front if that is "
        "offered.");
  if (by_payment.empty()) return;
  const auto chosen = by_payment.contains("No Upfront") ? by_payment.find("No Upfront") : by_payment.begin();
  offer.plan = "reserved";
  offer.terms = "1 year, " + chosen->first;
  offer.usd_per_hour = chosen->second;
  catalogue.Add(offer);
}

std::string PublicationDate(const AwsJson& json) {
  return json.contains("publicationDate") ? DayOf(AwsTime(json["publicationDate"])) : "";
}

// The API wraps each product's JSON in a string.
void AddListedProduct(const AwsJson& entry, const Currency& currency, Catalogue& catalogue) {
  const AwsJson item = entry.is_string() ? AwsJson::parse(entry.get<std::string>()) : entry;
  const AwsJson& terms = item.at("terms");
  AddProduct(item.at("product"), terms.value("OnDemand", AwsJson()), terms.value("Reserved", AwsJson()),
             PublicationDate(item), currency, catalogue);
}

void AddOfferFile(const AwsJson& file, const Currency& currency, Catalogue& catalogue) {
  const AwsJson& terms = file.at("terms");
  for (const auto& product : file.at("products").items()) {
    const auto terms_of = [&](const char* kind) {
      return terms.contains(kind) ? terms[kind].value(product.key(), AwsJson()) : AwsJson();
    };
    AddProduct(product.value(), terms_of("OnDemand"), terms_of("Reserved"), PublicationDate(file), currency,
               catalogue);
  }
}

ImportedPrices ReadSpotHistory(const AwsJson& history, const PriceImportOptions& options) {
  static const RE2 kRegionOfZone(R"((.+?-\d+).*)");
  std::map<std::pair<std::string, std::string>, std::pair<absl::Time, Catalogue::Offer>> newest;
  for (const AwsJson& entry : history) {
    if (!entry.value("ProductDescription", "Linux/UNIX").starts_with("Linux/UNIX")) continue;
    const absl::Time time = AwsTime(entry.at("Timestamp"));
    Catalogue::Offer offer{.instance = entry.at("InstanceType"),
                           .plan = "spot",
                           .zone = entry.value("AvailabilityZone", ""),
                           .usd_per_hour = options.currency.ToUsd(AwsNumber(entry.at("SpotPrice"))),
                           .date = DayOf(time)};
    RE2::FullMatch(offer.zone, kRegionOfZone, &offer.region);
    auto& known = newest.try_emplace({offer.instance, offer.zone}, time, offer).first->second;
    if (time > known.first) known = {time, offer};
  }
  Catalogue catalogue("AWS's spot history", options);
  catalogue.Note("A spot price is the newest in the zone where that is lowest.");
  for (const auto& [place, entry] : newest) catalogue.Add(entry.second);
  return catalogue.Finish();
}

ImportedPrices ReadAwsDocument(const AwsJson& json, const PriceImportOptions& options) {
  if (json.contains("SpotPriceHistory")) return ReadSpotHistory(json["SpotPriceHistory"], options);
  if (json.is_array() && !json.empty() && json[0].contains("SpotPrice"))
    return ReadSpotHistory(json, options);
  Catalogue catalogue("AWS's price list", options);
  if (json.contains("products")) {
    AddOfferFile(json, options.currency, catalogue);
  } else if (json.contains("product")) {
    AddListedProduct(json, options.currency, catalogue);
  } else if (json.contains("PriceList") || json.is_array()) {
    for (const AwsJson& entry : json.is_array() ? json : json["PriceList"])
      AddListedProduct(entry, options.currency, catalogue);
  } else {
    throw Invalid("it has no PriceList, products or SpotPriceHistory, so it is not one of AWS's");
  }
  if (json.contains("NextToken") && json["NextToken"].is_string() &&
      !json["NextToken"].get<std::string>().empty())
    catalogue.Note("The file has a NextToken, so it is only one page of AWS's answer.");
  return catalogue.Finish();
}

}  // namespace

ImportedPrices ReadAwsPrices(const TextFile& file, const PriceImportOptions& options) {
  const auto refuse_deep_nesting = [](int depth, AwsJson::parse_event_t, const AwsJson&) {
    if (depth > 32) throw Invalid("it is nested too deeply");
    return true;
  };
  return At(file.name, [&] {
    try {
      return ReadAwsDocument(AwsJson::parse(file.text, refuse_deep_nesting), options);
    } catch (const AwsJson::exception& error) {
      const std::string_view what = error.what();
      throw Invalid("it is not laid out as AWS's prices are: {}", what.substr(what.find(' ') + 1));
    }
  });
}

}  // namespace regatta
