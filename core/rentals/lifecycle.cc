#include "core/rentals/lifecycle.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "base/durations.h"
#include "base/error.h"
#include "base/printable.h"
#include "core/rentals/budget.h"

namespace regatta {
namespace {

using MachineState = ListedMachine::State;

constexpr std::array<std::string_view, 8> kStatesBeforeRunning = {
    "requested", "launching", "queued", "booting", "joining", "installing", "checking", "starting"};

// Its place among those, or their number for any later state.
std::ptrdiff_t PlaceOfState(std::string_view state) {
  return std::ranges::find(kStatesBeforeRunning, state) - kStatesBeforeRunning.begin();
}

void SetRentalState(v1::Rental& rental, const std::string& state, absl::Time now) {
  if (rental.state() == state) return;
  rental.set_state(state);
  *rental.mutable_changed_at() = ToProto(now);
  if (!IsEnding(rental)) rental.clear_message();
}

void MarkEnded(v1::Rental& rental, absl::Time now) {
  SetRentalState(rental, rental_state::kEnded, now);
  *rental.mutable_ended_at() = ToProto(now);
  rental.clear_overdue();
  rental.clear_error();
}

std::string NameOfType(const v1::Rental& rental) { return rental.provider() + ":" + rental.type(); }

// Puts what the provider said into a sentence.
Ending Explained(const v1::Rental& rental, Ending ending) {
  if (ending.reason == rental_reason::kNoCapacity) {
    ending.message = fmt::format("there is no capacity for {}; try later, or another type or zone ({})",
                                 NameOfType(rental), ending.message);
  } else if (ending.reason == rental_reason::kQuota) {
    ending.message =
        fmt::format("a quota does not allow {}; end other machines, or ask for a higher one ({})",
                    NameOfType(rental), ending.message);
  } else if (ending.reason == rental_reason::kRefused) {
    ending.message = fmt::format("{} was refused: {}", NameOfType(rental), ending.message);
  }
  return ending;
}

Ending OutOfTime(const v1::Rental& rental) {
  return {
      rental_reason::kOutOfTime,
      fmt::format("{} reached its deadline of {}, which follows from --max-cost and the provider's max_time",
                  NameOfType(rental), FormatDuration(std::chrono::seconds(rental.seconds())))};
}

Ending NeverJoined(const v1::Rental& rental, std::string_view what) {
  return {rental_reason::kNeverJoined,
          fmt::format("{} {} without reaching the server. Check that it can open the server's advertised "
                      "address, and that it has bash and curl",
                      NameOfType(rental), what)};
}

// For a machine that stopped though nobody here had asked for that.
Ending WhyStopped(const v1::Rental& rental, absl::Time now) {
  if (rental.has_deadline() && now >= FromProto(rental.deadline())) return OutOfTime(rental);
  if (PlaceOfState(rental.state()) < PlaceOfState("joining")) return NeverJoined(rental, "ended");
  return {rental_reason::kInterrupted,
          fmt::format("{} went away before its work was done", NameOfType(rental))};
}

void StartBilling(v1::Rental& rental, absl::Time start) {
  if (!rental.has_started_at()) *rental.mutable_started_at() = ToProto(start);
  if (!rental.has_deadline()) *rental.mutable_deadline() = ToProto(start + absl::Seconds(rental.seconds()));
}

// It stopped after it was last seen and before now. If no server was looking, it ended itself by its margin.
void StopBilling(v1::Rental& rental, std::optional<std::chrono::seconds> used, absl::Time now) {
  if (!rental.has_started_at()) return;
  if (used) {
    *rental.mutable_stopped_at() = ToProto(FromProto(rental.started_at()) + absl::FromChrono(*used));
  } else if (!rental.has_stopped_at()) {
    const absl::Time latest =
        FromProto(rental.deadline()) + absl::FromChrono(FindProviderKind(rental.kind()).margin);
    *rental.mutable_stopped_at() =
        ToProto(FromProto(rental.seen_at()) > latest ? now : std::min(now, latest));
  }
}

void ReconcileListed(v1::Rental& rental, const ListedMachine& machine, absl::Time now) {
  rental.set_machine_id(machine.id);
  // A restored database may not know that it was launched.
  if (!rental.has_launched_at())
    *rental.mutable_launched_at() = *rental.mutable_launch_over_at() = ToProto(now);
  if (rental.state() == rental_state::kRequested) SetRentalState(rental, rental_state::kLaunching, now);
  if (machine.state != MachineState::kQueued)
    StartBilling(rental,
                 machine.used ? now - absl::FromChrono(*machine.used) : FromProto(rental.launched_at()));

  if (machine.state == MachineState::kRunning) {
    rental.clear_stopped_at();
    if (PlaceOfState(rental.state()) < PlaceOfState(rental_state::kBooting))
      SetRentalState(rental, rental_state::kBooting, now);
  } else if (machine.state == MachineState::kQueued) {
    if (rental.state() == rental_state::kLaunching) SetRentalState(rental, rental_state::kQueued, now);
    if (rental.state() == rental_state::kQueued) rental.set_message(machine.waits_for);
  } else {
    StopBilling(rental, machine.used, now);
    if (!machine.ending) EndRental(rental, WhyStopped(rental, now), now);
  }
  if (machine.ending) {
    // The provider knows better why an agent went away.
    if (rental.reason() == rental_reason::kInterrupted && machine.ending->reason == rental.reason())
      rental.set_message(machine.ending->message);
    EndRental(rental, Explained(rental, *machine.ending), now);
  }
  if (machine.state == MachineState::kEnded) {
    MarkEnded(rental, now);
  } else {
    *rental.mutable_seen_at() = ToProto(now);
  }
}

// A new machine may be missing from its provider's lists for minutes.
bool AbsenceMeansEnded(const v1::Rental& rental, absl::Time listed_at, const RentalWaits& waits) {
  if (!rental.has_launched_at()) return false;
  const absl::Time launch_over = FromProto(rental.launch_over_at());
  if (!rental.has_seen_at()) return listed_at > launch_over + waits.to_be_listed;
  const absl::Time known = std::max(launch_over, FromProto(rental.seen_at()));
  return listed_at >
         (FindProviderKind(rental.kind()).lists_consistently ? known : known + waits.to_be_listed);
}

void ReconcileAbsent(v1::Rental& rental, absl::Time now) {
  if (rental.state() == rental_state::kLaunching) {
    EndRental(rental,
              {rental_reason::kLaunchFailed,
               fmt::format("{} never appeared{}{}", NameOfType(rental),
                           rental.message().empty() ? "" : ", and ", rental.message())},
              now);
  }
  EndRental(rental, WhyStopped(rental, now), now);
  StopBilling(rental, std::nullopt, now);
  MarkEnded(rental, now);
}

void EndIfSilent(v1::Rental& rental, absl::Time now, const RentalWaits& waits) {
  const absl::Duration silence = now - FromProto(rental.changed_at());
  const std::ptrdiff_t place = PlaceOfState(rental.state());
  if (rental.state() == rental_state::kBooting && silence > waits.to_boot) {
    EndRental(rental, NeverJoined(rental, "ran for " + absl::FormatDuration(waits.to_boot)), now);
  } else if (place >= PlaceOfState("joining") && place <= PlaceOfState("starting") &&
             silence > waits.for_a_stage) {
    EndRental(
        rental,
        {rental_reason::kSetupFailed, fmt::format("{} was still {} after {}", NameOfType(rental),
                                                  rental.state(), absl::FormatDuration(waits.for_a_stage))},
        now);
  }
}

Ending WhySetupFailed(const v1::Rental& rental) {
  const std::string details = fmt::format("`regatta rentals show {}` has its log", rental.id());
  if (rental.state() == "checking" && !rental.health().empty()) {
    return {rental_reason::kUnhealthy,
            fmt::format("the health of {} is `{}`; {}", NameOfType(rental), rental.health(), details)};
  }
  // The log's last line has the cause.
  static const RE2 kLastLine(R"((?:\[20[^\]]*\] \[agent\] \[\w+\] )?([^\n]+)\s*$)", RE2::Latin1);
  std::string cause;
  RE2::PartialMatch(rental.log(), kLastLine, &cause);
  // Joining fails when the answer to it is lost, which need not happen twice.
  return {rental.state() == "joining" ? rental_reason::kNeverJoined : rental_reason::kSetupFailed,
          fmt::format("{} failed while {}: {}; {}", NameOfType(rental), rental.state(),
                      SummarizeOutput(cause), details)};
}

}  // namespace

bool HasEnded(const v1::Rental& rental) { return rental.has_ended_at(); }

bool IsEnding(const v1::Rental& rental) { return !rental.reason().empty(); }

void EndRental(v1::Rental& rental, const Ending& ending, absl::Time now) {
  if (IsEnding(rental)) return;
  rental.set_reason(ending.reason);
  rental.set_message(ending.message);
  SetRentalState(rental, rental_state::kEnding, now);
  if (!rental.has_launched_at()) MarkEnded(rental, now);
}

void BeginLaunch(v1::Rental& rental, absl::Time now, const RentalWaits& waits) {
  const ProviderKind& kind = FindProviderKind(rental.kind());
  SetRentalState(rental, rental_state::kLaunching, now);
  *rental.mutable_launched_at() = ToProto(now);
  *rental.mutable_launch_over_at() = ToProto(now + (kind.launch_leases * waits.lease));
  if (kind.is_cloud) *rental.mutable_deadline() = ToProto(now + absl::Seconds(rental.seconds()));
}

void FinishLaunch(v1::Rental& rental, const std::optional<std::string>& output, absl::Time now) {
  *rental.mutable_launch_over_at() = ToProto(now);
  const ProviderKind& kind = FindProviderKind(rental.kind());
  if (!output) {
    if (kind.is_cloud) StartBilling(rental, FromProto(rental.launched_at()));
    return;
  }
  const std::optional<Ending> refusal = kind.read_refusal(*output);
  if (refusal) {
    EndRental(rental, Explained(rental, *refusal), now);
    // What has been seen must be seen to end.
    if (!rental.has_seen_at() && !HasEnded(rental)) MarkEnded(rental, now);
  } else if (rental.state() == rental_state::kLaunching) {
    rental.set_message("its launch said: " + SummarizeOutput(*output));
  }
}

void NoteSetup(v1::Rental& rental, const std::string& stage, std::string_view log, absl::Time now) {
  constexpr std::size_t kLogBytes = 8 << 10;
  static const RE2 kVerdict("(?m)^Verdict: (pass|warn|unknown|fail)$");
  const std::ptrdiff_t place = PlaceOfState(stage);
  if (stage != "failed" && (place < PlaceOfState(rental_state::kBooting) || place > PlaceOfState("starting")))
    throw Invalid("unknown stage '{}'", stage);
  if (HasEnded(rental)) return;
  rental.set_log(Printable(log.substr(log.size() - std::min(log.size(), kLogBytes)), "\n"));
  RE2::PartialMatch(rental.log(), kVerdict, rental.mutable_health());
  if (FindProviderKind(rental.kind()).is_cloud) StartBilling(rental, FromProto(rental.launched_at()));
  if (stage == "failed") {
    EndRental(rental,
              rental.state() == rental_state::kRunning ? WhyStopped(rental, now) : WhySetupFailed(rental),
              now);
  } else if (place > PlaceOfState(rental.state())) {
    SetRentalState(rental, stage, now);
  }
}

void AdvanceRental(v1::Rental& rental, const RentalWork& work, absl::Time now, const RentalWaits& waits) {
  if (!work.is_left)
    EndRental(rental, {work.was_begun ? rental_reason::kFinished : rental_reason::kCancelled, ""}, now);
  if (rental.has_deadline() && now >= FromProto(rental.deadline())) EndRental(rental, OutOfTime(rental), now);
  if (rental.state() == rental_state::kRunning && work.agent_departed)
    EndRental(rental, WhyStopped(rental, now), now);
  if (!IsEnding(rental) && work.agent_joined) SetRentalState(rental, rental_state::kRunning, now);
  if (work.silence_counts) EndIfSilent(rental, now, waits);
  rental.set_overdue(rental.state() == rental_state::kEnding &&
                     now - FromProto(rental.changed_at()) > waits.to_end);
}

void ReconcileRental(v1::Rental& rental, std::span<const ListedMachine> machines, absl::Time listed_at,
                     absl::Time now, const RentalWaits& waits) {
  const auto most_alive = std::ranges::max_element(machines, {}, &ListedMachine::state);
  if (HasEnded(rental)) {
    if (machines.empty() || most_alive->state == MachineState::kEnded ||
        listed_at <= FromProto(rental.ended_at()))
      return;
    rental.clear_ended_at();  // It exists after all.
    SetRentalState(rental, rental_state::kEnding, now);
  }
  if (!machines.empty()) {
    ReconcileListed(rental, *most_alive, now);
  } else if (AbsenceMeansEnded(rental, listed_at, waits)) {
    ReconcileAbsent(rental, now);
  }
  rental.set_spend(SpendOf(rental, now));
}

bool DeservesRetry(const v1::Rental& rental) {
  const std::string& reason = rental.reason();
  if (reason == rental_reason::kNoCapacity || reason == rental_reason::kInterrupted)
    return rental.number() < 3;
  return rental.number() < 2 &&
         (reason == rental_reason::kNeverJoined || reason == rental_reason::kUnhealthy ||
          reason == rental_reason::kLaunchFailed);
}

}  // namespace regatta
