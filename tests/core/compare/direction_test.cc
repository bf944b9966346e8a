#include <fmt/format.h>

#include "core/compare/ab_pair.h"
#include "core/compare/compare.h"
#include "tests/support/messages.h"
#include "tests/support/refusal.h"

namespace regatta {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

v1::Result ResultWith(const std::string& name, const std::string& metric) {
  return FromText<v1::Result>(fmt::format("metrics {{ key: '{}' value {{ {} }} }}", name, metric));
}

// Compares the machines a, b and so on, each of which has one of the metrics.
v1::Comparison CompareBy(const std::string& name, const std::vector<std::string>& metrics,
                         const std::string& options = "") {
  std::vector<v1::Run> runs;
  for (const std::string& metric : metrics) {
    v1::Run& run =
        runs.emplace_back(FromText<v1::Run>("state: RUN_STATE_SUCCEEDED task { workload: 'command' }"));
    run.set_machine(std::string(1, static_cast<char>('a' + runs.size() - 1)));
    *run.mutable_result() = ResultWith(name, metric);
  }
  return Compare(runs, FromText<v1::CompareOptions>(fmt::format("by: '{}' {}", name, options)));
}

std::string Order(const v1::Comparison& comparison) {
  std::string order;
  for (const auto& row : comparison.rows()) order += row.machine();
  return order;
}

TEST(RankingDirection, ThatOneRunStatesHoldsForAll) {
  const v1::Comparison found = CompareBy("errors", {"value: 8", "value: 2 better: 'lower'", "value: 4"});
  EXPECT_EQ(Order(found), "bca");
  EXPECT_EQ(found.groups(0).better(), "lower");
  EXPECT_EQ(found.rows(0).metrics().at("speedup").value(), 4);
  EXPECT_THAT(found.notes(), Not(Contains(HasSubstr("Assumed"))));
}

TEST(RankingDirection, ComesFromTheUnitOrIsAssumedWithANote) {
  EXPECT_EQ(Order(CompareBy("wait", {"value: 8 unit: 'ms'", "value: 2 unit: 'ms'"})), "ba");
  const v1::Comparison assumed = CompareBy("score", {"value: 8", "value: 2"});
  EXPECT_EQ(Order(assumed), "ab");
  EXPECT_THAT(assumed.notes(), Contains(HasSubstr("Assumed that higher score is better")));
}

TEST(RankingDirection, ThatIsNeitherOrContradictedGivesNoLeader) {
  for (const char* other : {"value: 2 better: 'neither'", "value: 2 better: 'lower'"}) {
    const v1::Comparison found =
        CompareBy("x", {"value: 8 better: 'neither'", other, "value: 3 better: 'higher'"});
    EXPECT_EQ(found.groups(0).lead(), "");
  }
  EXPECT_FALSE(
      CompareBy("x", {"value: 8 better: 'neither'", "value: 2"}).rows(0).metrics().contains("speedup"));
}

TEST(RankingUnits, AreConvertedOnlyIfTheyDiffer) {
  const v1::Comparison mixed =
      CompareBy("throughput", {"value: 900 unit: 'GFLOP/s'", "value: 1.8 unit: 'TFLOPS' high: 2"});
  EXPECT_EQ(Order(mixed), "ba");
  EXPECT_EQ(mixed.rows(0).metrics().at("speedup").value(), 2);
  EXPECT_EQ(mixed.rows(0).metrics().at("throughput").high(), 2000);
  EXPECT_THAT(mixed.notes(), Contains("throughput was converted from TFLOPS to GFLOP/s."));
  EXPECT_EQ(CompareBy("wait", {"value: 8 unit: 'ms'"}).rows(0).metrics().at("wait").unit(), "ms");
}

TEST(RankingUnits, OfABoundAreConvertedToTheMetrics) {
  EXPECT_EQ(
      Order(CompareBy("wait", {"value: 130 unit: 'ms'", "value: 131 unit: 'ms'"}, "bounds: 'wait<=0.13s'")),
      "a");
  EXPECT_EQ(Order(CompareBy("throughput", {"value: 900 unit: 'GFLOP/s'", "value: 1100 unit: 'GFLOP/s'"},
                            "bounds: 'throughput>1 TFLOP/s'")),
            "b");
  EXPECT_EQ(Order(CompareBy("hits", {"value: 80 unit: '%'", "value: 95 unit: '%'"}, "bounds: 'hits>=90%'")),
            "b");
}

std::vector<double> PairOf(const std::string& name, const std::string& a, const std::string& b) {
  v1::Verdict verdict;
  AddPair(ResultWith(name, a), ResultWith(name, b), verdict);
  return {verdict.pairs(0).a(), verdict.pairs(0).b()};
}

TEST(AbPair, HoldsRatesInOneUnit) {
  EXPECT_THAT(PairOf("throughput", "value: 2 unit: 'images/s'", "value: 240 unit: 'img/min'"),
              ElementsAre(2, 4));
  EXPECT_THAT(PairOf("throughput", "value: 500 unit: 'ms/it'", "value: 4 unit: 'it/s'"), ElementsAre(2, 4));
  EXPECT_THAT(PairOf("total_time", "value: 500 unit: 'ms'", "value: 0.25 unit: 's'"), ElementsAre(2, 4));
  EXPECT_REFUSED(PairOf("throughput", "value: 2 unit: 'images/s'", "value: 2 unit: 'tokens/s'"),
                 "cannot be compared");
  EXPECT_REFUSED(PairOf("throughput", "value: 2", "value: 0"), "cannot be compared");
}

}  // namespace
}  // namespace regatta
