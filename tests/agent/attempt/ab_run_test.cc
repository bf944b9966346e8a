#include <fmt/format.h>

#include "agent/attempt/ab_run.h"
#include "core/types/params.h"
#include "tests/agent/attempt_fixture.h"

namespace regatta {
namespace {

class AbRunTest : public AttemptTest {
 protected:
  void Start(int budget, const std::string& more = "") {
    const auto side = [&](char name) {
      return fmt::format("{0} {{ workload: 'gemm' params {{ key: 'side' value: '{0}' }} {1} }}", name, more);
    };
    run.emplace(Context(),
                FromText<v1::Contest>(
                    fmt::format("{} {} margin: 0.02 budget {{ seconds: {} }}", side('a'), side('b'), budget)),
                RecordingHandlers());
  }

  static std::string SideOf(const StartedProcess& process) { return Lookup(process.task.params(), "side"); }

  // Null if that side has no process now.
  StartedProcess* Live(const std::string& side) {
    const auto found = std::ranges::find_if(
        processes, [&](const auto& each) { return each.exists && SideOf(each) == side; });
    return found == processes.end() ? nullptr : &*found;
  }

  static void AskForATurn(const StartedProcess& process) { process.turns.value().on_turn(); }

  // Plays both runners until they are told to finish, and returns the order of their turns.
  std::string TakeTurns(std::chrono::milliseconds turn) {
    AskForATurn(*Live("a"));
    AskForATurn(*Live("b"));
    for (std::string order;;) {
      StartedProcess& next = Live("a")->signal == true ? *Live("a") : *Live("b");
      if (std::exchange(next.signal, std::nullopt) != true) return order;
      order += SideOf(next);
      EXPECT_FALSE(next.paused);
      EXPECT_TRUE(Live(SideOf(next) == "a" ? "b" : "a")->paused);
      clock.Advance(turn);
      AskForATurn(next);
    }
  }

  void EndPair(const v1::Outcome& a, const v1::Outcome& b) {
    const StartedProcess& second = *Live("b");
    End(*Live("a"), a);
    End(second, b);
  }

  // Plays commands, each of which takes this long, and returns their order.
  std::string RunCommands(std::chrono::seconds each, const v1::Outcome& a, const v1::Outcome& b) {
    std::string order;
    while (outcomes.empty()) {
      EXPECT_FALSE(Live("a") && Live("b"));
      order += SideOf(processes.back());
      clock.Advance(each);
      End(processes.back(), order.back() == 'a' ? a : b);
    }
    return order;
  }

  std::optional<AbRun> run;
};

constexpr const char* kCommandSide = "command { argv: 'true' }";

TEST_F(AbRunTest, RunnersTakeWholeRoundsOfTurnsAndTheFirstSideAlternates) {
  Start(10);  // Each pair takes turns for 400 ms.
  EXPECT_EQ(Live("b"), nullptr) << "the first pair sets up one side at a time";
  EXPECT_EQ(TakeTurns(70ms), "abbaabba");
  EXPECT_FALSE(Live("a")->paused || Live("b")->paused);
  EndPair(Succeeded(100), Succeeded(50));
  EXPECT_EQ(TakeTurns(100ms), "baab");
}

TEST_F(AbRunTest, ThereAreThreePairsHoweverShortTheBudget) {
  Start(1, kCommandSide);
  EXPECT_EQ(RunCommands(10s, Succeeded(100), Succeeded(150)), "abbaab");
  EXPECT_EQ(outcomes.at(0).result().verdict().answer(), "faster");
  EXPECT_DOUBLE_EQ(outcomes.at(0).result().metrics().at("ratio").value(), 1.5);
}

TEST_F(AbRunTest, AClearAnswerDoesNotStopItBeforeTheLastPairThatFits) {
  Start(59, kCommandSide);
  RunCommands(5s, Succeeded(100), Succeeded(1000));
  EXPECT_EQ(outcomes.at(0).result().verdict().pairs_size(), 5);
}

TEST_F(AbRunTest, TheTuningOfTheFirstPairIsNotPartOfTheBudget) {
  Start(60, kCommandSide);
  v1::Outcome tuned = Succeeded(100);
  (*tuned.mutable_result()->mutable_metrics())["tuning_time"].set_value(3600);
  clock.Advance(1h);
  End(processes.back(), tuned);
  End(processes.back(), Succeeded(100));
  RunCommands(5s, Succeeded(100), Succeeded(100));
  EXPECT_GE(outcomes.at(0).result().verdict().pairs_size(), 6);
}

TEST_F(AbRunTest, ASideThatFailsStopsTheOtherAndIsNamed) {
  Start(10);
  AskForATurn(*Live("a"));
  End(*Live("b"), MakeOutcome(v1::RUN_STATE_FAILED, reason::kCrashed, "it died"));
  EXPECT_TRUE(outcomes.empty()) << "side A is still alive";
  End(*Live("a"));
  ASSERT_EQ(outcomes.size(), 1U);
  EXPECT_EQ(outcomes[0].message(), "side B: it died");
}

TEST_F(AbRunTest, SidesThatCannotBeComparedGiveNoVerdict) {
  Start(60, kCommandSide);
  EXPECT_EQ(RunCommands(1s, Succeeded(100, "images/s"), Succeeded(100, "tokens/s")), "ab");
  EXPECT_EQ(outcomes.at(0).reason(), "bad-result");
}

}  // namespace
}  // namespace regatta
