#include <string>
#include <tuple>

#include "core/advice/demand.h"
#include "tests/support/messages.h"
#include "tests/support/refusal.h"

namespace regatta {
namespace {

TEST(Demand, IsTheSameHoweverItIsTyped) {
  for (const char* text :
       {"2e9 tokens/day", "2B tokens per day", "2 billion generated tokens a day", " 2bn tok/d ",
        "2,000,000,000 Tokens / Day", "2000M tokens daily", "2 000 000 000 tokens each day"}) {
    const Demand demand(text);
    EXPECT_EQ(std::tuple(demand.amount(), demand.unit(), demand.period_seconds()),
              std::tuple(2e9, std::string("tokens"), std::optional(86400.0)))
        << text;
    EXPECT_EQ(demand.Describe(), "2,000,000,000 tokens a day");
  }
}

TEST(Demand, HasAMonthOf730HoursAndNoPeriodForWorkThatIsDoneOnce) {
  EXPECT_EQ(Demand("1.5M images/month").period_seconds(), 730 * 3600);
  EXPECT_EQ(Demand("1.5M images/month").amount(), 1.5e6);
  EXPECT_EQ(Demand("90 epochs").period_seconds(), std::nullopt);
  EXPECT_EQ(Demand("1 training").Describe(), "1 run");
}

TEST(Demand, KnowsEveryScaleAndTheShortNamesOfRates) {
  for (const char* text :
       {"2 trillion tokens a year", "2T tokens/year", "2000G tokens/y", "2e9 thousand tokens/y"})
    EXPECT_EQ(Demand(text).amount(), 2e12) << text;
  EXPECT_EQ(Demand("50 QPS").Describe(), "50 requests a second");
  EXPECT_EQ(Demand("100 fps").Describe(), "100 images a second");
  EXPECT_EQ(Demand("0.2 TFLOPS").Describe(), "200 GFLOP a second");
}

TEST(Demand, RefusesWhatItCannotRead) {
  EXPECT_REFUSED(Demand("5M/day"), "bad demand");
  EXPECT_REFUSED(Demand("lots"), "bad demand 'lots'");
  EXPECT_REFUSED(Demand("-5 images/day"), "bad demand");
  EXPECT_REFUSED(Demand("0 images/day"), "above 0");
  EXPECT_REFUSED(Demand("5 images/fortnight"), "'fortnight' is not a period");
  EXPECT_REFUSED(Demand("1,200 images/day"), "could be");
}

TEST(Demand, CountsTheTimeOfPromptsInALanguageModelsTokens) {
  const auto result = FromText<v1::Result>(R"pb(
    metrics {
      key: "throughput"
      value { value: 100 unit: "tokens/s" }
    }
    metrics {
      key: "token_throughput"
      value { value: 40 unit: "tokens/s" }
    })pb");
  EXPECT_EQ(Demand("1 token/s").RateIn(result.metrics()).value_or(v1::Metric()).value(), 40);
  EXPECT_FALSE(Demand("1 image/s").RateIn(result.metrics()));
}

}  // namespace
}  // namespace regatta
