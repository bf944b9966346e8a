#include <map>

#include "runner/tuning/search.h"
#include "tests/support/refusal.h"

namespace regatta::runner {
namespace {

class SearchTest : public testing::Test {
 protected:
  // A strategy without a rate fails. Returns the name of the choice.
  std::string Tune(const std::map<std::string, double>& rates) {
    candidates = Search(space, [&](Strategy strategy) -> Trial {
      const std::string name = tried.emplace_back(strategy.Name());
      if (name == too_slow_to_try) return {{.strategy = strategy, .note = "not finished"}};
      if (!rates.contains(name)) return {{.strategy = strategy, .note = "it failed", .failed = true}};
      const bool disturbed = name == disturbed_once && std::ranges::count(tried, name) == 1;
      return {{.strategy = strategy, .rate = rates.at(name) / (disturbed ? 2 : 1)},
              {{"output", {3, name == wrong ? 4.5 : 4}, 0.01}}};
    });
    return Choose(candidates, space.usual).Name();
  }

  SearchSpace space{.usual = {.fused = true, .channels_last = true}, .has_images = true};
  std::string wrong;
  std::string too_slow_to_try;
  std::string disturbed_once;
  std::vector<std::string> tried;
  std::vector<Candidate> candidates;
};

TEST_F(SearchTest, CompilesTheLayoutThatIsBestInAGraph) {
  space.has_graphs = true;
  EXPECT_EQ(Tune({{"eager", 10},
                  {"fused+channels-last", 12},
                  {"fused", 12},
                  {"fused+channels-last+graph", 30},
                  {"fused+graph", 40},
                  {"fused+compiled+graph", 50}}),
            "fused+compiled+graph");
  EXPECT_EQ(tried.size(), 6U);
}

TEST_F(SearchTest, CompilesWithoutAGraphWhereGraphsFail) {
  space.has_graphs = true;
  EXPECT_EQ(Tune({{"eager", 10}, {"fused+channels-last", 12}, {"fused+channels-last+compiled", 20}}),
            "fused+channels-last+compiled");
}

TEST_F(SearchTest, DropsTheFastestIfItsOutputIsNotEagers) {
  wrong = "fused+channels-last";
  EXPECT_EQ(Tune({{"eager", 10}, {"fused+channels-last", 99}, {"fused", 12}}), "fused");
  EXPECT_EQ(candidates[1].note, "its output differs from eager's by 10%, and 1% is allowed");
  EXPECT_FALSE(candidates[1].rate);
}

TEST_F(SearchTest, TriesWithoutWinogradAndNeverCompilesIt) {
  space.usual.winograd = true;
  EXPECT_EQ(Tune({{"eager", 10}, {"fused+channels-last+winograd", 15}, {"fused+channels-last", 12}}),
            "fused+channels-last+winograd");
  EXPECT_THAT(tried, testing::ElementsAre("eager", "fused+channels-last+winograd", "fused+channels-last",
                                          "fused", "fused+channels-last+compiled"));
}

TEST_F(SearchTest, TriesTheBlasInPlaceOfPackedProducts) {
  space = {.usual = {.fused = true}, .has_packed_products = true};
  EXPECT_EQ(Tune({{"eager", 10}, {"fused", 9}, {"fused+blas", 11}}), "fused+blas");
}

TEST_F(SearchTest, TakesEagerWhenAllElseFails) { EXPECT_EQ(Tune({{"eager", 10}}), "eager"); }

TEST_F(SearchTest, KeepsTheUsualAgainstANearEqual) {
  EXPECT_EQ(Tune({{"eager", 10}, {"fused+channels-last", 20}, {"fused", 20.4}}), "fused+channels-last");
}

TEST_F(SearchTest, TriesTheUsualAgainBeforeItLoses) {
  disturbed_once = "fused+channels-last";
  EXPECT_EQ(Tune({{"eager", 11}, {"fused+channels-last", 20}, {"fused", 15}}), "fused+channels-last");
}

TEST_F(SearchTest, KeepsTheUsualIfOnlyEagerWasTriedInTime) {
  too_slow_to_try = "fused+channels-last";
  EXPECT_EQ(Tune({{"eager", 10}}), "fused+channels-last");
}

TEST_F(SearchTest, TriesNothingThatItCannotCheck) {
  EXPECT_EQ(Tune({{"fused", 99}}), "fused+channels-last");
  EXPECT_THAT(tried, testing::ElementsAre("eager"));
}

TEST_F(SearchTest, SaysWhyItDidNotCompile) {
  space = {.usual = {.fused = true}, .why_not_compiled = "no time"};
  EXPECT_EQ(Tune({{"eager", 10}, {"fused", 12}, {"fused+compiled", 99}}), "fused");
  EXPECT_EQ(candidates.back().note, "not tried: no time");
}

TEST(StrategyTest, RefusesANameThatItWouldNotWrite) {
  EXPECT_EQ(Strategy::Named("fused+graph"), (Strategy{.fused = true, .graph = true}));
  EXPECT_REFUSED(Strategy::Named("fastest"), "neither eager nor");
}

}  // namespace
}  // namespace regatta::runner
