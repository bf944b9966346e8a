#pragma once

#include <array>
#include <memory>

#include "agent/attempt/activity.h"

namespace regatta {

// Executes an A/B run as pairs of fresh processes, until the budget is spent. Two runners both stay alive and
// take short turns in the order ABBA, so that a drift in the machine's speed affects both equally. Commands,
// and runners that cannot be paused, run to the end one after the other. The side that goes first alternates
// between pairs.
//
// The number of pairs depends on time alone, because stopping as soon as the answer looked clear would raise
// false alarms.
class AbRun final : public Activity {
 public:
  AbRun(AttemptContext context, v1::Contest contest, Handlers handlers);

  void Stop(v1::Outcome outcome) override;

 private:
  struct Side {
    std::unique_ptr<Process> process;  // Null before it starts and after it ends.
    bool ready = false;
    std::optional<v1::Result> result;
  };

  void StartPair();
  void Start(int side);
  void OnTurn(int side);
  void OnEnd(int side, v1::Outcome outcome);
  void ScorePair(const v1::Result& a, const v1::Result& b);
  void Finish();

  bool resident() const;
  int SideOfTurn(int turn) const { return (((turn + 1) / 2) + result_.verdict().pairs_size()) % 2; }
  Seconds pair_duration() const;

  AttemptContext context_;
  v1::Contest contest_;
  Handlers handlers_;
  AgentClock::TimePoint start_ = context_.clock.Now();

  std::array<Side, 2> sides_;
  int turns_ = 0;  // How many turns the current pair has had.
  AgentClock::TimePoint first_turn_;

  v1::Result result_;
  std::optional<v1::Outcome> failure_;
  bool finished_ = false;
};

}  // namespace regatta
