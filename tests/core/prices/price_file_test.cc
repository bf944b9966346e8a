#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <string>
#include <vector>

#include "core/prices/price_file.h"
#include "tests/support/refusal.h"

namespace regatta {
namespace {

using testing::ElementsAre;

std::vector<std::string> PricesOfFile(const std::string& text, const PriceImportOptions& options = {}) {
  std::vector<std::string> lines;
  for (const v1::Price& price : ReadPriceFile(MakeTextFile("prices", text), options).prices)
    lines.push_back(
        fmt::format("{} {} {:g} {}", price.subject(), price.plan(), price.usd_per_hour(), price.date()));
  return lines;
}

constexpr const char* kSkyPilotHeading =
    "InstanceType,AcceleratorName,AcceleratorCount,vCPUs,MemoryGiB,GpuInfo,Price,SpotPrice,Region,"
    "AvailabilityZone\n";

TEST(SkyPilotCatalogue, GivesTheLowestPriceOrThatOfOneRegion) {
  const std::string text =
      std::string(kSkyPilotHeading) +
      "g9.big,A10G,1.0,4.0,16.0,\"{'Gpus': [{'Name': 'A10G', 'Count': 1}]}\",1.2,0.5,north-1,n1\n"
      "g9.big,A10G,1.0,4.0,16.0,,1.2,0.4,north-1,n2\n"
      "g9.big,A10G,1.0,4.0,16.0,,1.0,,south-1,s1\n"
      "g9.rare,A10G,1.0,4.0,16.0,,0.0,,south-1,s1\n";
  EXPECT_THAT(PricesOfFile(text), ElementsAre("g9.big on-demand 1 ", "g9.big spot 0.4 "));
  EXPECT_THAT(PricesOfFile(text, {.region = "N1"}), ElementsAre("g9.big on-demand 1.2 ", "g9.big spot 0.5 "));
  EXPECT_REFUSED(PricesOfFile(text, {.region = "north1"}), "north-1");
}

TEST(SkyPilotCatalogue, AddsTheGpusThatGooglePricesApart) {
  EXPECT_THAT(PricesOfFile(std::string(kSkyPilotHeading) + "a2-highgpu-2g,,,24,170,,1.5,,r,z\n"
                                                           "a3-highgpu-8g,,,208,1872,,10,,r,z\n"
                                                           ",A100,2,,,A100,6,2,r,z\n"
                                                           ",tpu-v2-8,1,,,,4.5,,r,z\n"),
              ElementsAre("a2-highgpu-2g on-demand 7.5 ", "v2-8 on-demand 4.5 "));
}

nlohmann::json AwsProduct(const std::string& system, const std::string& usd) {
  auto product = nlohmann::json::parse(R"({
    "publicationDate": "2026-02-03T23:10:00Z",
    "product": {"attributes": {"instanceType": "g9.big", "tenancy": "Shared", "regionCode": "north-1"}},
    "terms": {"Reserved": {
      "a": {"termAttributes": {"LeaseContractLength": "3yr", "PurchaseOption": "No Upfront"},
            "priceDimensions": {"h": {"unit": "Hrs", "pricePerUnit": {"USD": "0.1"}}}},
      "b": {"termAttributes": {"LeaseContractLength": "1yr", "PurchaseOption": "Partial Upfront"},
            "priceDimensions": {"h": {"unit": "Hrs", "pricePerUnit": {"USD": "0.25"}},
                                "q": {"unit": "Quantity", "pricePerUnit": {"USD": "4380"}}}}}}})");
  product["product"]["attributes"]["operatingSystem"] = system;
  product["terms"]["OnDemand"]["a"]["priceDimensions"]["h"] = {{"unit", "Hrs"},
                                                               {"pricePerUnit", {{"USD", usd}}}};
  return product;
}

TEST(AwsPrices, AreThoseOfLinuxWithAFeeSpreadOverItsYear) {
  const nlohmann::json linux_product = AwsProduct("Linux", "1.006");
  const auto expected = ElementsAre("g9.big on-demand 1.006 2026-02-03", "g9.big reserved 0.75 2026-02-03");
  const nlohmann::json listed = {{"PriceList", {AwsProduct("Windows", "0.5").dump(), linux_product.dump()}}};
  EXPECT_THAT(PricesOfFile(listed.dump(2)), expected);

  nlohmann::json offer_file = {{"publicationDate", linux_product["publicationDate"]}};
  offer_file["products"]["SKU"] = linux_product["product"];
  for (const char* kind : {"OnDemand", "Reserved"})
    offer_file["terms"][kind]["SKU"] = linux_product["terms"][kind];
  EXPECT_THAT(PricesOfFile(offer_file.dump()), expected);

  EXPECT_REFUSED(PricesOfFile(AwsProduct("Windows", "1").dump()), "no price of a Linux machine");
  EXPECT_REFUSED(PricesOfFile(R"({"Reservations": []})"), "not one of AWS's");
  EXPECT_REFUSED(PricesOfFile(listed.dump().substr(0, 80)), "not laid out as AWS's prices are");
}

TEST(AwsPrices, TakeEachZonesNewestSpotPrice) {
  nlohmann::json history;
  for (const auto& [zone, day, usd] :
       {std::tuple("north-1a", "01", "0.1"), std::tuple("north-1a", "05", "0.6"),
        std::tuple("north-1b", "04", "0.5"), std::tuple("south-1a", "04", "0.3")}) {
    history["SpotPriceHistory"].push_back({{"AvailabilityZone", zone},
                                           {"InstanceType", "g9.big"},
                                           {"SpotPrice", usd},
                                           {"Timestamp", fmt::format("2026-02-{}T10:00:00+00:00", day)}});
  }
  EXPECT_THAT(PricesOfFile(history.dump()), ElementsAre("g9.big spot 0.3 2026-02-04"));
  EXPECT_THAT(PricesOfFile(history.dump(), {.region = "north-1"}), ElementsAre("g9.big spot 0.5 2026-02-04"));
}

TEST(Currency, IsConvertedOnEntryAtTheGivenRate) {
  const Currency euro("eur", "1.25");
  EXPECT_EQ(euro.Parse("2,40 €"), 3);
  EXPECT_THAT(PricesOfFile("instance;price\nbox;€2,40\n", {.currency = euro}),
              ElementsAre("box on-demand 3 "));
  EXPECT_REFUSED(euro.Parse("$3"), "not a price in EUR");
  EXPECT_REFUSED(Currency().Parse("€3"), "give --currency and --rate");
  EXPECT_REFUSED(Currency("EUR", ""), "give --rate");
  EXPECT_REFUSED(Currency("", "1.1"), "other than USD");
}

}  // namespace
}  // namespace regatta
