#include <gmock/gmock.h>

#include <set>

#include "core/metrics/definitions.h"
#include "core/metrics/derived.h"
#include "core/metrics/direction.h"
#include "core/metrics/units.h"
#include "core/metrics/values.h"
#include "tests/support/messages.h"

namespace regatta {
namespace {

TEST(Definitions, AreCompleteAndAgreeWithTheirUnits) {
  std::set<std::string_view> names;
  for (const MetricDefinition& each : MetricDefinitions()) {
    SCOPED_TRACE(each.name);
    EXPECT_TRUE(names.insert(each.name).second);
    EXPECT_TRUE(each.description.ends_with('.'));
    EXPECT_EQ(DescribeUnit(each.unit).better.value_or(each.better), each.better);
    EXPECT_TRUE(!each.derive || !each.derived_from.empty());
    EXPECT_TRUE(each.watched != Watched::kAsSpeed || each.speed_rank > 0);
  }
  for (const MetricDefinition* cost : CostMetrics())
    EXPECT_THAT(SpeedMetrics(), testing::Contains(FindDefinition(cost->cost_of)));
}

TEST(Direction, IsStatedOrElseFromTheDefinitionOrTheUnit) {
  const auto known = [](const char* name, const char* metric) {
    return KnownDirection(name, FromText<v1::Metric>(metric));
  };
  EXPECT_EQ(known("total_time", "unit: 's' better: 'higher'"), Better::kHigher);
  EXPECT_EQ(known("loss", ""), Better::kLower);
  EXPECT_EQ(known("throughput", "unit: 'points'"), Better::kHigher);
  EXPECT_EQ(known("throughput", "unit: 'ms/step'"), Better::kLower);
  EXPECT_EQ(known("wait", "unit: 'ms'"), Better::kLower);
  EXPECT_EQ(known("focal_loss", ""), std::nullopt);
  EXPECT_EQ(DirectionOf("focal_loss", {}), Better::kLower);
  EXPECT_EQ(DirectionOf("score", {}), Better::kHigher);
}

TEST(DerivedMetrics, ChargeGeneratedTokensForThePrefillToo) {
  auto result = FromText<v1::Result>(R"(price { usd_per_hour: 1.8 }
      metrics { key: "throughput" value { value: 400 unit: "tokens/s" } }
      metrics { key: "token_throughput" value { value: 250 unit: "tokens/s" low: 200 high: 300 } }
      metrics { key: "power" value { value: 500 unit: "W" } })");
  DeriveMetrics(result);
  EXPECT_DOUBLE_EQ(result.metrics().at("cost_per_million_tokens").value(), 2);
  EXPECT_DOUBLE_EQ(result.metrics().at("cost_per_million_tokens").high(), 2.4);
  EXPECT_DOUBLE_EQ(result.metrics().at("throughput_per_price").value(), 250 / 1.8);
  EXPECT_DOUBLE_EQ(result.metrics().at("energy_per_token").value(), 2);
  EXPECT_DOUBLE_EQ(result.metrics().at("work_per_joule").value(), 0.5);
}

TEST(DerivedMetrics, ConvertTheirInputs) {
  auto result = FromText<v1::Result>(R"(price { usd_per_hour: 6 }
      metrics { key: "epoch_time" value { value: 10 unit: "min" better: "lower" } }
      metrics { key: "throughput" value { value: 6000 unit: "images/min" } }
      metrics { key: "power" value { value: 0.5 unit: "kW" } })");
  DeriveMetrics(result);
  EXPECT_DOUBLE_EQ(result.metrics().at("cost_per_epoch").value(), 1);
  EXPECT_EQ(result.metrics().at("cost_per_epoch").better(), "");
  EXPECT_DOUBLE_EQ(result.metrics().at("work_per_joule").value(), 0.2);
  EXPECT_EQ(result.metrics().at("work_per_joule").unit(), "images/J");
}

TEST(DerivedMetrics, NeedAThroughputThatIsARate) {
  auto result = FromText<v1::Result>(
      R"(price { usd_per_hour: 6 } metrics { key: "throughput" value { value: 9 unit: "ms/step" } })");
  DeriveMetrics(result);
  EXPECT_EQ(result.metrics().size(), 1U);
}

}  // namespace
}  // namespace regatta
