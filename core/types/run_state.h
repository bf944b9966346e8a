#pragma once

#include <string>
#include <string_view>

#include "regatta/v1/run.pb.h"

namespace regatta {

// Why a run or an attempt gave no result. Children add their own, such as `wrong-output`.
namespace reason {
inline constexpr std::string_view kAgentLost = "agent-lost";
inline constexpr std::string_view kAgentStopped = "agent-stopped";
inline constexpr std::string_view kAgentUnfit = "agent-unfit";
inline constexpr std::string_view kBadInput = "bad-input";
inline constexpr std::string_view kBadResult = "bad-result";
inline constexpr std::string_view kCancelled = "cancelled";
inline constexpr std::string_view kCpuFallback = "cpu-fallback";
inline constexpr std::string_view kCrashed = "crashed";
inline constexpr std::string_view kDeviceLost = "device-lost";
inline constexpr std::string_view kDrained = "drained";
inline constexpr std::string_view kError = "error";
inline constexpr std::string_view kLimitsMissed = "limits-missed";
inline constexpr std::string_view kNodeFailed = "node-failed";
inline constexpr std::string_view kNoResult = "no-result";
inline constexpr std::string_view kOutOfMemory = "out-of-memory";
inline constexpr std::string_view kOverBudget = "over-budget";
inline constexpr std::string_view kOwnerReturned = "owner-returned";
inline constexpr std::string_view kSetupFailed = "setup-failed";
inline constexpr std::string_view kTimeout = "timeout";
inline constexpr std::string_view kTooLarge = "too-large";
inline constexpr std::string_view kUnsupported = "unsupported";
}  // namespace reason

// As users, SQL and metrics spell it: "queued".
std::string StateName(v1::RunState state);

bool IsFinal(v1::RunState state);

// An outcome without a result.
v1::Outcome MakeOutcome(v1::RunState state, std::string_view reason, std::string_view message);

inline bool SameAttempt(const v1::AttemptId& a, const v1::AttemptId& b) {
  return a.run_id() == b.run_id() && a.number() == b.number();
}

}  // namespace regatta
