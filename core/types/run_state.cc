#include "core/types/run_state.h"

#include <absl/strings/ascii.h>
#include <absl/strings/strip.h>

namespace regatta {

std::string StateName(v1::RunState state) {
  return absl::AsciiStrToLower(absl::StripPrefix(v1::RunState_Name(state), "RUN_STATE_"));
}

bool IsFinal(v1::RunState state) {
  return state == v1::RUN_STATE_SUCCEEDED || state == v1::RUN_STATE_FAILED ||
         state == v1::RUN_STATE_CANCELLED || state == v1::RUN_STATE_SKIPPED;
}

v1::Outcome MakeOutcome(v1::RunState state, std::string_view reason, std::string_view message) {
  v1::Outcome outcome;
  outcome.set_state(state);
  outcome.set_reason(reason);
  outcome.set_message(message);
  return outcome;
}

}  // namespace regatta
