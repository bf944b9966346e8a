#include <random>

#include "core/rentals/budget.h"
#include "core/rentals/provider.h"
#include "tests/support/messages.h"
#include "tests/support/refusal.h"

namespace regatta {
namespace {

std::vector<v1::Rental> PlanAtPrices(const std::vector<double>& usd_per_hour, double max_cost,
                                     const std::string& kind = "ec2") {
  auto provider = FromText<v1::Provider>("name: 'p' monthly_cap: 1e6");
  provider.set_kind(kind);
  v1::Rent rent;
  rent.set_max_cost(max_cost);
  std::vector<v1::Price> prices;
  for (const double price : usd_per_hour) {
    const std::string type = fmt::format("t{}", prices.size());
    provider.add_types(type);
    *rent.add_machines() = FromText<v1::Rent::Machine>(fmt::format("provider: 'P' type: '{}'", type));
    prices.push_back(FromText<v1::Price>(
        fmt::format("subject: '{}' plan: 'on-demand' date: '2026-01-01' usd_per_hour: {}", type, price)));
  }
  return PlanRentals(rent, {&provider, 1}, {.prices = prices, .today = absl::CivilDay(2026, 6, 1)});
}

TEST(RentalBudget, GivesAllMachinesTheSameTimeLessTheirMargin) {
  EXPECT_EQ(PlanAtPrices({4}, 10).at(0).seconds(), 9000 - 120);
  EXPECT_EQ(PlanAtPrices({4}, 10, "skypilot").at(0).seconds(), 9000 - 600);
  const std::vector<v1::Rental> two = PlanAtPrices({1, 19}, 20);
  EXPECT_EQ(two.at(0).seconds(), 3600 - 120);
  EXPECT_EQ(two.at(1).seconds(), 3600 - 120);
  EXPECT_DOUBLE_EQ(two.at(1).budget(), 19);
}

TEST(RentalBudget, ReservesNoMoreThanTheLongestTimeCanCost) {
  const v1::Rental rental = PlanAtPrices({3}, 1000).at(0);
  EXPECT_EQ(rental.seconds(), 6 * 3600);
  EXPECT_DOUBLE_EQ(rental.budget(), 18.1);
}

TEST(RentalBudget, RefusesLessThanAMinuteAndAFreeCloudButNotAFreeCluster) {
  EXPECT_REFUSED(PlanAtPrices({4}, 0.05), "can cost $0.20");
  EXPECT_EQ(PlanAtPrices({4}, 0.2).at(0).seconds(), 60);
  EXPECT_REFUSED(PlanAtPrices({0}, 5), "has no on-demand price");
  EXPECT_EQ(PlanAtPrices({0}, 0, "slurm").at(0).seconds(), 6 * 3600);
}

TEST(RentalBudget, NoSeriesOfRetriesCanCostMoreThanWasAgreed) {
  std::mt19937 random(24);
  const auto between = [&](double least, double most) {
    return std::uniform_real_distribution(least, most)(random);
  };
  for (int trial = 0; trial < 600; ++trial) {
    const double max_cost = between(20, 200);
    double worst = 0;
    for (v1::Rental rental : PlanAtPrices({between(0.1, 40), between(0.1, 40)}, max_cost,
                                          std::array{"ec2", "skypilot", "slurm"}.at(trial % 3))) {
      while (true) {
        rental.set_spend(between(0.01, 1) * rental.budget());
        const std::optional<v1::Rental> retry = RetryOf(rental);
        worst += retry ? rental.spend() : rental.budget();
        if (!retry) break;
        rental = *retry;
      }
    }
    ASSERT_LE(worst, max_cost + 1e-6) << "trial " << trial;
  }
}

TEST(RentalProvider, TakesSettingsAsPeopleSpellThemAndRefusesWhatAProgramWouldInterpret) {
  const auto complete = [](const std::string& key, const std::string& value) {
    auto provider = FromText<v1::Provider>(R"(name: 'AWS' kind: 'EC2' types: ['G5.XLarge', 'p3.2xlarge']
      settings { key: 'region' value: 'us-east-1' } settings { key: 'image' value: 'ami-1' })");
    (*provider.mutable_settings())[key] = value;
    return CompleteProvider(provider);
  };
  const v1::Provider spot = complete("G5.xlarge:Spot", "TRUE");
  EXPECT_EQ(Lookup(SettingsFor(spot, "g5.xlarge"), "spot"), "yes");
  EXPECT_FALSE(SettingsFor(spot, "p3.2xlarge").contains("spot"));
  EXPECT_EQ(Lookup(complete("Security-Group", "sg-1").settings(), "security_group"), "sg-1");
  for (const char* value : {"file:///etc/passwd", "--debug", "a,Version=1", "a b", ""})
    EXPECT_REFUSED(complete("subnet", value), "one name or id");
  EXPECT_REFUSED(complete("subnett", "a"), "subnet");
  EXPECT_REFUSED(complete("g5.xlarge:region", "a"), "add another provider");
}

}  // namespace
}  // namespace regatta
