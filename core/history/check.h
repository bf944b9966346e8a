#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "regatta/v1/history.pb.h"
#include "regatta/v1/run.pb.h"

namespace regatta {

// The verdicts of a PointCheck.
namespace check_verdict {
inline constexpr std::string_view kOk = "ok";  // A loss beyond the allowed one is ruled out.
inline constexpr std::string_view kFaster = "faster";
inline constexpr std::string_view kSlower = "slower";  // By more than is allowed, and beyond the noise.
inline constexpr std::string_view kInconclusive = "inconclusive";
inline constexpr std::string_view kNoBaseline = "no-baseline";
inline constexpr std::string_view kNoResult = "no-result";
inline constexpr std::string_view kSkipped = "skipped";  // The machine cannot run it, and never has.
}  // namespace check_verdict

// One stored point of the job that is checked.
struct PointToCheck {
  std::vector<v1::Run> runs;         // The job's own, with or without a result.
  std::vector<std::string> metrics;  // What to judge.
  std::vector<v1::Run> baseline;     // The results of the baseline's jobs.
  std::string why_no_baseline;       // If there is more to say than that there is none.
};

// Judges each point's metrics. The chance that noise alone makes any of them `slower` is 1 in 200, however
// many there are.
std::vector<v1::PointCheck> CheckPoints(std::vector<PointToCheck> points, double allowed_loss);

// What a gate lets pass.
struct GateRules {
  bool allow_no_baseline = false;
  bool require_verdict = false;
};

bool FailsGate(const v1::PointCheck& point, const GateRules& rules);

// 1 if a point fails the gate or none ran, 2 if one lacks a baseline that it needs, and otherwise 0.
int GateStatus(std::span<const v1::PointCheck> points, const GateRules& rules);

}  // namespace regatta
