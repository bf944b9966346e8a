#include "core/prices/price.h"
#include "tests/support/messages.h"
#include "tests/support/refusal.h"

namespace regatta {
namespace {

TEST(Prices, AreTheNewestInForceAndAnAgentsOwnComesFirst) {
  std::vector<v1::Price> prices;
  for (const char* text : {"subject: 'P4D' plan: 'on-demand' date: '2022-01-01' usd_per_hour: 1",
                           "subject: 'p4d' plan: 'on-demand' date: '2025-06-01' usd_per_hour: 2",
                           "subject: 'p4d' plan: 'spot' date: '2025-06-01' usd_per_hour: 3",
                           "subject: 'box' plan: 'reserved' date: '2025-06-01' usd_per_hour: 4"}) {
    prices.push_back(FromText<v1::Price>(text));
  }
  Params facts;
  facts["instance"] = "p4d";
  const auto rate = [&](const std::string& machine, const std::string& plan, int year) {
    const v1::Price* price = FindPrice(prices, machine, facts, plan, absl::CivilDay(year));
    return price != nullptr ? price->usd_per_hour() : -1;
  };
  EXPECT_EQ(rate("a", "", 2021), -1);
  EXPECT_EQ(rate("a", "", 2022), 1);
  EXPECT_EQ(rate("a", "", 2026), 2);
  EXPECT_EQ(rate("box", "", 2026), 4);
  EXPECT_EQ(rate("box", "spot", 2026), 3);
  EXPECT_EQ(rate("a", "reserved", 2026), -1);
  facts["plan"] = "spot";
  EXPECT_EQ(rate("a", "", 2026), 3);
}

TEST(Dates, AreReadInAnyUsualSpellingThatHasOneMeaning) {
  for (const char* text : {"2026-03-25", "2026/3/25", "25.3.2026", "25/03/2026", "3/25/2026", "25 Mar 2026",
                           "March 25, 2026", "25-Mar-2026", "2026-03-25 00:00:00", "2026-03-25T10:00:00Z"}) {
    EXPECT_EQ(ParseDate(text), absl::CivilDay(2026, 3, 25)) << text;
  }
  EXPECT_REFUSED(ParseDate("01/02/2026"), "either of two dates");
  EXPECT_REFUSED(ParseDate("3/25/26"), "year in full");
  EXPECT_REFUSED(ParseDate("2026-02-30"), "not a date");
}

}  // namespace
}  // namespace regatta
