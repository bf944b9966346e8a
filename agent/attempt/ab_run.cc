#include "agent/attempt/ab_run.h"

#include <boost/asio/post.hpp>
#include <fmt/format.h>

#include <algorithm>

#include "agent/attempt/setup_step.h"
#include "base/error.h"
#include "core/compare/ab_pair.h"
#include "core/compare/significance.h"
#include "core/metrics/quantity.h"
#include "core/metrics/values.h"
#include "core/plan/loads.h"
#include "core/plan/ranks.h"
#include "core/types/params.h"
#include "core/types/run_state.h"

namespace regatta {
namespace {

constexpr int kFewestPairs = 3;
constexpr int kMostPairs = 10'000;
// Each resident pair takes turns for this share of the budget.
constexpr double kBudgetShareOfAPair = 0.04;
constexpr int kTurnsInARound = 4;
constexpr std::array kNames = {"A", "B"};

// A run with several ranks, or on a device that a Python package registers, cannot be paused while another
// uses the device, and nor can a load. A mode that merely needs Python can, so the mode is ignored here.
bool CanStayResident(v1::Task task) {
  task.mutable_params()->erase("mode");
  return !NeedsHost(task) && !HasLoad(task);
}

// Keeps what the sides share, and shows both values of the rest.
void MergeEnvironments(const Params& a, const Params& b, Params& merged) {
  for (const Params* side : {&a, &b}) {
    for (const auto& [name, value] : *side) {
      merged[name] = Lookup(a, name) == Lookup(b, name)
                         ? value
                         : fmt::format("A: {}; B: {}", Lookup(a, name), Lookup(b, name));
    }
  }
}

}  // namespace

AbRun::AbRun(AttemptContext context, v1::Contest contest, Handlers handlers)
    : context_(std::move(context)), contest_(std::move(contest)), handlers_(std::move(handlers)) {
  result_.mutable_verdict()->set_margin(contest_.margin());
  StartPair();
}

void AbRun::Stop(v1::Outcome outcome) {
  if (!failure_) failure_ = outcome;
  for (const Side& side : sides_) {
    if (side.process) side.process->Stop(outcome);
  }
  if (!sides_[0].process && !sides_[1].process) Finish();
}

bool AbRun::resident() const {
  return !contest_.a().has_command() && CanStayResident(contest_.a()) && CanStayResident(contest_.b());
}

Seconds AbRun::pair_duration() const { return FromProto(contest_.budget()) * kBudgetShareOfAPair; }

void AbRun::StartPair() {
  v1::Progress progress;
  progress.set_phase("measure");
  progress.set_fraction(std::min(Seconds(context_.clock.Now() - start_) / FromProto(contest_.budget()), 1.0));
  progress.set_note(fmt::format("pair {}", result_.verdict().pairs_size() + 1));
  handlers_.on_progress(progress);

  sides_ = {};
  turns_ = 0;
  Start(SideOfTurn(0));
  // The sides of the first pair set up one after the other, so that neither disturbs the other's tuning.
  if (resident() && !failure_ && result_.verdict().pairs_size() > 0) Start(SideOfTurn(1));
}

void AbRun::Start(int side) {
  std::optional<Process::Turns> turns;
  if (resident())
    turns = {.side = kNames.at(side), .expected = pair_duration(), .on_turn = [this, side] { OnTurn(side); }};
  const v1::Task& task = side == 0 ? contest_.a() : contest_.b();
  const Handlers handlers{.on_output = handlers_.on_output,
                          .on_progress = [](const v1::Progress&) {},
                          .on_end = [this, side](v1::Outcome outcome) { OnEnd(side, std::move(outcome)); },
                          .on_events = handlers_.on_events};
  try {
    sides_.at(side).process = task.command().setup().empty()
                                  ? context_.start_process(context_, task, handlers, std::move(turns))
                                  : StartAfterSetup(context_, task, handlers);
  } catch (const std::exception& error) {
    Stop(MakeOutcome(v1::RUN_STATE_FAILED, reason::kError, error.what()));
  }
}

void AbRun::OnTurn(int side) {
  sides_.at(side).ready = true;
  if (turns_ == 0 && !failure_ && !sides_.at(1 - side).process) Start(1 - side);
  if (!std::ranges::all_of(sides_, [](const Side& each) { return each.ready && each.process; })) return;
  if (turns_ == 0) first_turn_ = context_.clock.Now();
  if (turns_ > 0 && turns_ % kTurnsInARound == 0 && context_.clock.Now() - first_turn_ >= pair_duration()) {
    for (const Side& each : sides_) {
      each.process->Resume();
      each.process->Signal(/*another_turn=*/false);
    }
    return;
  }
  const int next = SideOfTurn(turns_++);
  sides_.at(1 - next).process->Pause();
  sides_.at(next).process->Resume();
  sides_.at(next).process->Signal(/*another_turn=*/true);
}

void AbRun::OnEnd(int side, v1::Outcome outcome) {
  sides_.at(side).process.reset();
  if (outcome.has_result() && resident() && turns_ == 0) {
    outcome =
        MakeOutcome(v1::RUN_STATE_FAILED, reason::kBadInput, "it measured no steps, so it cannot take turns");
  }
  if (failure_ || !outcome.has_result()) {
    outcome.set_message(fmt::format("side {}: {}", kNames.at(side), outcome.message()));
    Stop(std::move(outcome));
    return;
  }
  sides_.at(side).result = outcome.result();
  const auto& [a, b] = sides_;
  if (!a.result || !b.result) {
    if (!resident()) Start(1 - side);
    return;
  }
  ScorePair(*a.result, *b.result);
  if (failure_) {
    Finish();
    return;
  }
  // Trials, compiling and set-up steps come in the first pair, and are then remembered. They are no part of
  // the budget.
  const auto prepared = [](const Side& each) {
    return each.result->metrics().contains("tuning_time") ||
           each.result->environment().contains("compiler") || each.result->environment().contains("setup");
  };
  if (result_.verdict().pairs_size() == 1 && std::ranges::any_of(sides_, prepared))
    start_ = context_.clock.Now();

  const int pairs = result_.verdict().pairs_size();
  const bool another_fits =
      (context_.clock.Now() - start_) / pairs * (pairs + 1) <= FromProto(contest_.budget());
  if (pairs < kFewestPairs || (another_fits && pairs < kMostPairs)) {
    StartPair();
  } else {
    Finish();
  }
}

void AbRun::ScorePair(const v1::Result& a, const v1::Result& b) {
  v1::Verdict& verdict = *result_.mutable_verdict();
  try {
    AddPair(a, b, verdict, contest_.a().command());
  } catch (const Error& error) {
    failure_ = MakeOutcome(v1::RUN_STATE_FAILED, reason::kBadResult, error.what());
    return;
  }
  const v1::Verdict::Pair& pair = *verdict.pairs().rbegin();
  handlers_.on_output(fmt::format("pair {}: A has {} and B has {}\n", verdict.pairs_size(),
                                  FormatQuantity(pair.a(), verdict.unit()),
                                  FormatQuantity(pair.b(), verdict.unit())));

  MergeEnvironments(a.environment(), b.environment(), *result_.mutable_environment());
  for (const v1::Result* side : {&a, &b}) {
    for (const v1::Flag& flag : side->flags()) {
      // These two flags are about one process's own interval, which the verdict does not use.
      if (flag.name() != "unsteady" && flag.name() != "few-steps")
        AddFlag(result_, flag.name(), flag.detail(), flag.remedy());
    }
  }
}

void AbRun::Finish() {
  if (std::exchange(finished_, true)) return;
  v1::Outcome outcome = failure_.value_or(MakeOutcome(v1::RUN_STATE_SUCCEEDED, "", ""));
  if (!failure_) {
    DecideVerdict(*result_.mutable_verdict());
    (*result_.mutable_metrics())["ratio"] = result_.verdict().ratio();
    *outcome.mutable_result() = result_;
  }
  boost::asio::post(context_.io,
                    [on_end = handlers_.on_end, outcome = std::move(outcome)] { on_end(outcome); });
}

}  // namespace regatta
