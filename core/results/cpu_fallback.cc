#include "core/results/cpu_fallback.h"

#include <absl/strings/match.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "core/metrics/values.h"
#include "core/types/run_state.h"

namespace regatta {

void CpuFallbackDetector::Read(std::string_view bytes) {
  constexpr std::size_t kLongestWarning = 512;
  static const RE2 kOperator(
      R"((?:'([\w:.]{1,200})' )?is not currently supported on the MPS backend and will fall back to run on the CPU)",
      RE2::Latin1);
  recent_ += bytes;
  if (std::string name; !operator_ && RE2::PartialMatch(recent_, kOperator, &name))
    operator_ = name.empty() ? "an operator" : name;
  for (const char* warning : {"No GPU/TPU found, falling back to CPU", "Defaulting to PJRT_DEVICE=CPU"}) {
    if (absl::StrContains(recent_, warning)) whole_job_warning_ = warning;
  }
  recent_.erase(0, recent_.size() - std::min(recent_.size(), kLongestWarning));
}

void CpuFallbackDetector::Judge(const std::string& device, v1::Outcome& outcome) const {
  if (!outcome.has_result()) return;
  if (!whole_job_warning_.empty() && device != "cpu") {
    outcome =
        MakeOutcome(v1::RUN_STATE_FAILED, reason::kCpuFallback,
                    fmt::format("it said '{}', so it did not run on {}; is another process using the device?",
                                whole_job_warning_, device));
  } else if (operator_) {
    AddFlag(*outcome.mutable_result(), reason::kCpuFallback, fmt::format("{} ran on the CPU", *operator_),
            "Use a newer PyTorch, or unset PYTORCH_ENABLE_MPS_FALLBACK to make it an error.");
  }
}

}  // namespace regatta
